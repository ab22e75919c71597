using System.Collections.Generic;

namespace Zoned
{
    /// <summary>Applies the server's news to what the player knows, and posts the events that follow.</summary>
    internal sealed class Inbox
    {
        private readonly Signals signals;
        private double lastCorrected;

        public Inbox(DocumentCache documents, Dispatcher dispatcher, Signals signals)
        {
            this.signals = signals;
            View = new ZoneView(documents);
            Binders = new Binders(View.Objects, dispatcher, signals);
        }

        public ZoneView View { get; }

        public Binders Binders { get; }

        public UniqueItems Items { get; } = new();

        public Dictionary<string, ulong> Inventory { get; } = new();

        /// <summary>Takes the messages that are for the game alone.</summary>
        public void Take(JsonValue message)
        {
            if (!message["items"].IsNull)
            {
                signals.ItemsChanged.Post(Items.Apply(message["items"]));
            }
            else if (!message["event"].IsNull)
            {
                signals.EventReceived.Post(new GameEvent(message["event"]));
            }
            else if (!message["game"].IsNull)
            {
                signals.MessageReceived.Post(new GameMessage(message["game"]));
            }
        }

        /// <summary>Tells of the frame that the view has just applied.</summary>
        public void AnnounceFrame(double localMs)
        {
            AnnounceChanges(localMs);
            signals.FrameApplied.Post(View.Replica.Tick);
        }

        /// <summary>Tells of the last frame or patch: first what has gone, and then what has come.</summary>
        public void AnnounceChanges(double localMs)
        {
            var replica = View.Replica;
            Binders.Announce(stillBound: false, localMs);
            PostEach(signals.EntityLeft, replica.Left);
            if (replica.WasReset)
            {
                signals.ZoneEntered.Post(replica.Zone!);
            }
            PostEach(signals.EntityEntered, replica.Entered);
            PostEach(signals.EntityUpdated, replica.Updated);
            Binders.Announce(stillBound: true, localMs);
            if (replica.Avatar!.LastNews == replica.NewsCount && replica.Avatar.Archetype.IsPlayer)
            {
                FollowAvatar(replica.Avatar);
            }
        }

        /// <summary>Does what time alone brings about.</summary>
        public void Poll(double localMs)
        {
            if (View.Replica.Zone is { } zone)
            {
                View.Objects.Respawn(zone.Content, View.Clock.ServerMs(localMs));
                Binders.Announce(stillBound: false, localMs);
                Binders.Announce(stillBound: true, localMs);
                Binders.Poll(localMs);
            }
        }

        private static void PostEach(Signal<Entity> signal, List<Entity> entities)
        {
            foreach (var entity in entities)
            {
                signal.Post(entity);
            }
        }

        private void FollowAvatar(Entity avatar)
        {
            var names = avatar[StandardFields.Items];
            var counts = avatar[StandardFields.Counts];
            Inventory.Clear();
            for (int index = 0; index < names.Count; index++)
            {
                Inventory[names[index].AsString()] = counts[index].AsUInt64();
            }

            var replica = View.Replica;
            double corrected = avatar[StandardFields.Corrected].AsDouble();
            if (corrected != lastCorrected && !replica.WasReset)
            {
                var position = replica.Zone!.Extrapolate(avatar.Segment, replica.Tick);
                signals.Corrected.Post(new Correction(position, avatar[StandardFields.CorrectionTag].AsString()));
            }
            lastCorrected = corrected;
        }
    }
}
