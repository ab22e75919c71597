using System;

namespace Zoned
{
    /// <summary>The replica, and all that a client works out from it. It is told the local time.</summary>
    internal sealed class ZoneView
    {
        private const double FadeMs = 100;

        /// <summary>A correction that top speed could not cover in this many seconds is a teleport.</summary>
        private const double TeleportSeconds = 0.25;

        private readonly Prediction prediction = new();
        private double fadingSinceMs;
        private double? pausedAtMs;

        /// <summary>
        /// A prediction looks at every wall, and a game asks for it often, so it is kept until time or news outdates
        /// it.
        /// </summary>
        private Vec3 predicted;
        private double? predictedAtMs;

        public ZoneView(DocumentCache documents)
        {
            Replica = new Replica(documents);
        }

        public Replica Replica { get; }

        public ServerClock Clock { get; } = new();

        public LevelObjects Objects { get; } = new();

        /// <exception cref="FormatException">The frame is damaged.</exception>
        public void Apply(ReadOnlySpan<byte> frame, double localMs)
        {
            Replica.Check(frame);
            RememberDrawn(localMs);
            Replica.Commit(frame);
            if (Replica.WasReset)
            {
                pausedAtMs = null;
            }
            Clock.NoteFrame(localMs, Replica.TimeMs, Replica.WasReset);
            prediction.NoteFrame(Replica);
            Objects.Follow(Replica, Clock.ServerMs(localMs));
            StartFading(localMs);
        }

        /// <exception cref="FormatException">The patch is damaged.</exception>
        public void ApplyPatch(ReadOnlySpan<byte> patch, double localMs)
        {
            Replica.ApplyPatch(patch);
            Objects.Follow(Replica, Clock.ServerMs(localMs));
        }

        public void NoteRoundTrip(double roundTripMs, double localMs)
        {
            RememberDrawn(localMs);
            Clock.NoteRoundTrip(roundTripMs);
            StartFading(localMs);
        }

        public void NoteSteer(Steer steer, double localMs)
        {
            prediction.NoteSteer(steer, InputTick(localMs));
            predictedAtMs = null;
        }

        /// <summary>Stops all that moves, until the next reset frame.</summary>
        public void Pause(double localMs) => pausedAtMs ??= localMs;

        /// <summary>An entity that has left stays where its last segment began.</summary>
        public Vec3 Extrapolated(Entity entity, double localMs) =>
            entity.IsInView ? Replica.Zone!.Extrapolate(entity.Segment, ViewTick(localMs)) : entity.Segment.Origin;

        public Vec3 Drawn(Entity entity, double localMs)
        {
            if (Objects.Of(entity) is { Path: { } path } travelling)
            {
                return path.PositionAt(travelling.StampMs, Clock.ServerMs(localMs));
            }
            double rest = Math.Clamp(1 - ((localMs - fadingSinceMs) / FadeMs), 0, 1);
            return Estimate(entity, localMs) + (entity.DrawError * (entity.IsInView ? rest : 0));
        }

        public double DistanceTo(LevelObject target, double localMs)
        {
            var from = Drawn(Replica.Avatar!, localMs);
            var to = Drawn(target.Entity, localMs);
            var travelled = to - target.Entity.Segment.Origin;
            double across = target.Footprint.SeparationOf((from - travelled).Ground).Distance;
            return new Vec3(Math.Max(across, 0), to.Y - from.Y, 0).Length;
        }

        private double ViewTick(double localMs) =>
            Replica.Tick + ((Clock.ViewMs(pausedAtMs ?? localMs) - Replica.TimeMs) / Replica.Zone!.TickMs);

        private double InputTick(double localMs) =>
            ViewTick(localMs) + ((Clock.RoundTripMs ?? 0) / Replica.Zone!.TickMs);

        private Vec3 Estimate(Entity entity, double localMs)
        {
            if (entity != Replica.Avatar || !entity.Archetype.IsPlayer)
            {
                return Extrapolated(entity, localMs);
            }
            if (predictedAtMs != localMs)
            {
                predicted = prediction.Position(Replica.Zone!, entity, Objects, ViewTick(localMs), InputTick(localMs));
                predictedAtMs = localMs;
            }
            return predicted;
        }

        private void RememberDrawn(double localMs)
        {
            foreach (var entity in Replica.Entities.Values)
            {
                entity.LastDrawn = entity.Archetype.HasMotion ? Drawn(entity, localMs) : (Vec3?)null;
            }
        }

        /// <summary>Keeps each mover where it was drawn, and lets the difference fade.</summary>
        private void StartFading(double localMs)
        {
            fadingSinceMs = localMs;
            predictedAtMs = null;
            foreach (var entity in Replica.Entities.Values)
            {
                if (entity.LastDrawn is { } drawn)
                {
                    var error = drawn - Estimate(entity, localMs);
                    entity.DrawError = error.Length <= entity.Archetype.MaxSpeed * TeleportSeconds ? error : default;
                }
            }
        }
    }
}
