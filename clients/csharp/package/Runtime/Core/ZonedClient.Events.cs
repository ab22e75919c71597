using System;

namespace Zoned
{
    // The events. All are raised from Poll, on its caller's thread.
    public sealed partial class ZonedClient
    {
        /// <summary>
        /// The status is new. When it is <see cref="ClientStatus.Ended"/>, <see cref="Ending"/> says why.
        /// </summary>
        public event Action<ClientStatus> StatusChanged
        {
            add => signals.StatusChanged.Add(value);
            remove => signals.StatusChanged.Remove(value);
        }

        /// <summary>
        /// The view has started afresh, in another zone or the same. All of the old view has left before.
        /// </summary>
        public event Action<Zone> ZoneEntered
        {
            add => signals.ZoneEntered.Add(value);
            remove => signals.ZoneEntered.Remove(value);
        }

        /// <summary>The frame of this tick has been applied, and the events that it caused have been raised.</summary>
        public event Action<long> FrameApplied
        {
            add => signals.FrameApplied.Add(value);
            remove => signals.FrameApplied.Remove(value);
        }

        /// <summary>An entity of any archetype has come into view.</summary>
        public event Action<Entity> EntityEntered
        {
            add => signals.EntityEntered.Add(value);
            remove => signals.EntityEntered.Remove(value);
        }

        /// <summary>An entity in view has been sent fields.</summary>
        public event Action<Entity> EntityUpdated
        {
            add => signals.EntityUpdated.Add(value);
            remove => signals.EntityUpdated.Remove(value);
        }

        /// <summary>An entity has left the view.</summary>
        public event Action<Entity> EntityLeft
        {
            add => signals.EntityLeft.Add(value);
            remove => signals.EntityLeft.Remove(value);
        }

        /// <summary>An object has come into view, or has respawned there.</summary>
        public event Action<LevelObject> ObjectBound
        {
            add => signals.ObjectBound.Add(value);
            remove => signals.ObjectBound.Remove(value);
        }

        /// <summary>What is shown of a bound object has changed.</summary>
        public event Action<LevelObject> ObjectChanged
        {
            add => signals.ObjectChanged.Add(value);
            remove => signals.ObjectChanged.Remove(value);
        }

        /// <summary>An object was taken, or has left the view.</summary>
        public event Action<LevelObject> ObjectUnbound
        {
            add => signals.ObjectUnbound.Add(value);
            remove => signals.ObjectUnbound.Remove(value);
        }

        /// <summary>
        /// An audit has found something other than the last did. One runs whenever the view has settled.
        /// </summary>
        public event Action<BindingAudit> BindingAudited
        {
            add => signals.BindingAudited.Add(value);
            remove => signals.BindingAudited.Remove(value);
        }

        /// <summary>An <see cref="Interact"/> was refused, or its session ended first.</summary>
        public event Action<FailedInteraction> InteractionFailed
        {
            add => signals.InteractionFailed.Add(value);
            remove => signals.InteractionFailed.Remove(value);
        }

        /// <summary>
        /// <see cref="Items"/> or <see cref="HasAllItems"/> has changed, or items have been sent again.
        /// </summary>
        public event Action<ItemChanges> ItemsChanged
        {
            add => signals.ItemsChanged.Add(value);
            remove => signals.ItemsChanged.Remove(value);
        }

        /// <summary>Something has happened, such as the opening of a chest.</summary>
        public event Action<GameEvent> EventReceived
        {
            add => signals.EventReceived.Add(value);
            remove => signals.EventReceived.Remove(value);
        }

        /// <summary>The game's server code has sent a message.</summary>
        public event Action<GameMessage> MessageReceived
        {
            add => signals.MessageReceived.Add(value);
            remove => signals.MessageReceived.Remove(value);
        }

        /// <summary>The server did not take a position report as it was. Move your character controller.</summary>
        public event Action<Correction> Corrected
        {
            add => signals.Corrected.Add(value);
            remove => signals.Corrected.Remove(value);
        }

        /// <summary>
        /// A handler or a binder has thrown. The other callbacks run all the same. If nothing listens
        /// here, <see cref="Poll"/> throws the exception once its work is done.
        /// </summary>
        public event Action<Exception> CallbackFailed
        {
            add => dispatcher.Failed += value;
            remove => dispatcher.Failed -= value;
        }
    }
}
