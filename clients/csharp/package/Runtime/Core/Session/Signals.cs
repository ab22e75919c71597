namespace Zoned
{
    /// <summary>The events of <see cref="ZonedClient"/>, which documents them.</summary>
    internal sealed class Signals
    {
        public Signals(Dispatcher dispatcher)
        {
            StatusChanged = new(dispatcher);
            ZoneEntered = new(dispatcher);
            FrameApplied = new(dispatcher);
            EntityEntered = new(dispatcher);
            EntityUpdated = new(dispatcher);
            EntityLeft = new(dispatcher);
            ObjectBound = new(dispatcher);
            ObjectChanged = new(dispatcher);
            ObjectUnbound = new(dispatcher);
            BindingAudited = new(dispatcher);
            InteractionFailed = new(dispatcher);
            ItemsChanged = new(dispatcher);
            EventReceived = new(dispatcher);
            MessageReceived = new(dispatcher);
            Corrected = new(dispatcher);
        }

        public Signal<ClientStatus> StatusChanged { get; }

        public Signal<Zone> ZoneEntered { get; }

        public Signal<long> FrameApplied { get; }

        public Signal<Entity> EntityEntered { get; }

        public Signal<Entity> EntityUpdated { get; }

        public Signal<Entity> EntityLeft { get; }

        public Signal<LevelObject> ObjectBound { get; }

        public Signal<LevelObject> ObjectChanged { get; }

        public Signal<LevelObject> ObjectUnbound { get; }

        public Signal<BindingAudit> BindingAudited { get; }

        public Signal<FailedInteraction> InteractionFailed { get; }

        public Signal<ItemChanges> ItemsChanged { get; }

        public Signal<GameEvent> EventReceived { get; }

        public Signal<GameMessage> MessageReceived { get; }

        public Signal<Correction> Corrected { get; }
    }
}
