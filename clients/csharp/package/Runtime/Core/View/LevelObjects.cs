using System;
using System.Collections.Generic;

namespace Zoned
{
    /// <summary>How what is shown of one object has changed.</summary>
    internal readonly struct Rebinding
    {
        public Rebinding(LevelObject? before, LevelObject? after)
        {
            Before = before;
            After = after;
        }

        /// <summary>Null if it has just been bound.</summary>
        public LevelObject? Before { get; }

        /// <summary>Null if it has just been unbound.</summary>
        public LevelObject? After { get; }
    }

    /// <summary>The objects to show: those that are in view and present.</summary>
    internal sealed class LevelObjects
    {
        /// <summary>Those whose respawn is still to come, present or not.</summary>
        private readonly List<Entity> waiting = new();
        private double nextRespawnMs = double.PositiveInfinity;
        private int resolved;

        public Dictionary<string, LevelObject> Bound { get; } = new();

        public BindingStatus Status => new(Bound.Count, resolved);

        /// <summary>What the last <see cref="Follow"/> or <see cref="Respawn"/> did.</summary>
        public List<Rebinding> Rebindings { get; } = new();

        public LevelObject? Of(Entity entity) =>
            entity.Archetype.IsObject && Bound.TryGetValue(entity[StandardFields.Placement].AsString(), out var bound)
                && bound.Entity == entity
                ? bound
                : null;

        /// <summary>Takes in the replica's last frame.</summary>
        public void Follow(Replica replica, double nowMs)
        {
            Rebindings.Clear();
            for (int index = 0; index < replica.Left.Count; index++)
            {
                var entity = replica.Left[index];
                if (entity.Archetype.IsObject)
                {
                    waiting.Remove(entity);
                    Rebind(Of(entity), null);
                }
            }
            for (int index = 0; index < replica.Entered.Count; index++)
            {
                Show(replica.Entered[index], replica.Zone!.Content, nowMs);
            }
            for (int index = 0; index < replica.Updated.Count; index++)
            {
                var entity = replica.Updated[index];
                if (entity.Archetype.IsObject && Of(entity)?.IsCurrent != true)
                {
                    Show(entity, replica.Zone!.Content, nowMs);
                }
            }
        }

        /// <summary>Shows the respawns that are due, without waiting for a frame.</summary>
        public void Respawn(Content content, double nowMs)
        {
            Rebindings.Clear();
            if (nowMs < nextRespawnMs)
            {
                return;
            }
            nextRespawnMs = double.PositiveInfinity;
            foreach (var entity in waiting.ToArray())
            {
                Show(entity, content, nowMs);
            }
        }

        private void Show(Entity entity, Content content, double nowMs)
        {
            if (!entity.Archetype.IsObject)
            {
                return;
            }
            waiting.Remove(entity);
            double respawnAtMs = entity[StandardFields.RespawnAtMs].AsDouble();
            if (respawnAtMs > nowMs)
            {
                waiting.Add(entity);
                nextRespawnMs = Math.Min(nextRespawnMs, respawnAtMs);
            }

            var before = Of(entity);
            var after = new LevelObject(entity, content, nowMs, before);
            if (before == null && Bound.ContainsKey(after.Placement))
            {
                throw new FormatException($"two objects have the placement {after.Placement}");
            }
            if (before == null || !before.HasSameRecord(after))
            {
                Rebind(before, after.IsPresent ? after : null);
            }
        }

        private void Rebind(LevelObject? before, LevelObject? after)
        {
            if (after != null)
            {
                Bound[after.Placement] = after;
            }
            else if (before != null)
            {
                Bound.Remove(before.Placement);
            }
            else
            {
                return;
            }
            resolved += (after?.IsResolved == true ? 1 : 0) - (before?.IsResolved == true ? 1 : 0);
            Rebindings.Add(new Rebinding(before, after));
        }
    }
}
