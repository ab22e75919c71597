using System;
using System.Collections.Generic;

namespace Zoned
{
    /// <summary>Runs the player's steers ahead of the server.</summary>
    internal sealed class Prediction
    {
        /// <summary>Beyond this a guess is worth nothing, and the avatar waits for the server.</summary>
        private const double HorizonMs = 2000;

        /// <summary>More than can be sent within the horizon. The oldest go first.</summary>
        private const int MaxPending = 256;

        /// <summary>Covers a position's quantization and the server's own tolerance, in world units.</summary>
        private const double Arrived = 0.01;

        private readonly List<SentSteer> pending = new(MaxPending);
        private readonly Surroundings surroundings = new();
        private Steer applied;

        /// <summary>The step after a steer arrives moves by it, so it counts from the tick before that.</summary>
        public void NoteSteer(Steer steer, double inputTick)
        {
            if (pending.Count == MaxPending)
            {
                pending.RemoveAt(0);
            }
            pending.Add(new SentSteer { Steer = steer, Tick = Math.Floor(inputTick) });
        }

        public void NoteFrame(Replica replica)
        {
            if (replica.WasReset)
            {
                applied = default;
                pending.Clear();
            }
            var avatar = replica.Avatar!;
            double steered = avatar.Archetype.IsPlayer ? avatar[StandardFields.Steered].AsDouble() : 0;
            for (int index = 0; index < pending.Count; index++)
            {
                if (pending[index].Steer.Number == steered)
                {
                    applied = pending[index].Steer;
                    pending.RemoveRange(0, index + 1);
                    break;
                }
            }
            for (int index = 0; index < pending.Count; index++)
            {
                var sent = pending[index];
                sent.Tick = Math.Max(sent.Tick, replica.Tick);
                pending[index] = sent;
            }

            // The server forgets a target that it has reached, and does not walk back after a push.
            if (applied.Intent.Kind == IntentKind.Target
                && (applied.Intent.Vector - avatar.Segment.Origin).Ground.Length < Arrived)
            {
                applied = default;
            }
        }

        /// <summary>
        /// The avatar one tick before the input tick. No new steer can reach back further than that, so
        /// none has to take back what has been shown.
        /// </summary>
        public Vec3 Position(Zone zone, Entity avatar, LevelObjects objects, double viewTick, double inputTick)
        {
            // Without the triangles, a guess would go through walls and stairs.
            if (zone.Content.HasTerrain)
            {
                return zone.Extrapolate(avatar.Segment, viewTick);
            }
            double start = Math.Min(viewTick - 1, pending.Count > 0 ? pending[0].Tick : double.PositiveInfinity);
            double end = Math.Min(inputTick - 1, start + (HorizonMs / zone.TickMs));
            var known = zone.Extrapolate(avatar.Segment, start);
            double stride = avatar[StandardFields.Speed].AsDouble() * zone.TickMs / 1000;

            var at = known.Ground;
            bool hasGathered = false;
            double firstTick = Math.Floor(start);
            for (int step = 0; step < end - firstTick; step++)
            {
                double tick = Math.Max(firstTick + step, start);
                double ticks = Math.Min(firstTick + step + 1, end) - tick;
                var move = Wish(SteerAt(tick), zone, at, stride * ticks);
                if (ticks > 0 && move.Length > 0)
                {
                    if (!hasGathered)
                    {
                        surroundings.Gather(zone, avatar, objects, known, stride * (end - start));
                        hasGathered = true;
                    }
                    at = surroundings.Slide(at, move);
                }
            }
            return new Vec3(at.X, known.Y, at.Z);
        }

        private static GroundVector Wish(Steer steer, Zone zone, GroundVector at, double stride)
        {
            var move = steer.Intent.Kind switch
            {
                IntentKind.Direction => steer.Intent.Vector.Ground * stride,
                IntentKind.Target when steer.Zone == "" || steer.Zone == zone.Name => steer.Intent.Vector.Ground - at,
                _ => default,
            };
            return move.Length > stride ? move * (stride / move.Length) : move;
        }

        private Steer SteerAt(double tick)
        {
            for (int index = pending.Count - 1; index >= 0; index--)
            {
                if (pending[index].Tick <= tick)
                {
                    return pending[index].Steer;
                }
            }
            return applied;
        }

        private struct SentSteer
        {
            public Steer Steer;
            public double Tick;
        }
    }
}
