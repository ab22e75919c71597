using System;
using System.Collections.Generic;

namespace Zoned
{
    /// <summary>A chest, a door or the like, as it should be shown. A change makes a new instance.</summary>
    public sealed class LevelObject
    {
        /// <summary>The state that the content has under the name <see cref="State"/>.</summary>
        private readonly ObjectState? known;

        /// <summary>That, or else the initial state.</summary>
        private readonly ObjectState? look;

        internal LevelObject(Entity entity, Content content, double nowMs, LevelObject? before)
        {
            Entity = entity;
            Placement = entity[StandardFields.Placement].AsString();
            DefinitionKey = entity[StandardFields.Definition].AsString();
            Definition = content.Definitions.TryGetValue(DefinitionKey, out var definition) ? definition : null;
            Properties = before?.Properties ?? ParseProperties(entity);
            Path = before?.Path ?? ObjectPath.Of(entity);
            Footprint = Shape.OfFootprint(entity[StandardFields.Footprint], entity.Segment.Origin.Ground);
            Revision = entity[StandardFields.Revision].AsUInt64();

            long respawnAtMs = (long)entity[StandardFields.RespawnAtMs].AsDouble();
            if (Definition != null && respawnAtMs > 0 && respawnAtMs <= nowMs)
            {
                State = Definition.InitialState;
                Value = Definition.InitialValue;
            }
            else
            {
                State = entity[StandardFields.State].AsString();
                Value = (int)entity[StandardFields.Value].AsDouble();
                StampMs = (long)entity[StandardFields.StampMs].AsDouble();
                RespawnAtMs = respawnAtMs;
            }

            if (Definition != null)
            {
                Definition.States.TryGetValue(State, out known);
                Definition.States.TryGetValue(known == null ? Definition.InitialState : State, out look);
            }
        }

        /// <summary>
        /// It has the game's own fields, and <see cref="ZonedClient.DrawnPosition"/> follows its path.
        /// </summary>
        public Entity Entity { get; }

        /// <summary>Its id in the map, which requests name.</summary>
        public string Placement { get; }

        /// <summary>Its key in the catalog, such as <c>chest.cache</c>.</summary>
        public string DefinitionKey { get; }

        /// <summary>Null if the content lacks it. The object then has no look, and takes no verbs.</summary>
        public Definition? Definition { get; }

        public bool IsResolved => Definition != null;

        public string Label => Definition?.Label ?? "";

        public string Kind => Definition?.Kind ?? "";

        /// <summary>How near the player must be to use it. Infinite if any distance will do.</summary>
        public double Reach => Definition?.Reach ?? double.PositiveInfinity;

        /// <summary>The public properties that the map gives this placement. A key that it lacks is null.</summary>
        public JsonValue Properties { get; }

        /// <summary>The ground that it covers where it was placed.</summary>
        public Shape Footprint { get; }

        public string State { get; }

        public int Value { get; }

        public ulong Revision { get; }

        /// <summary>On the server's clock, or 0 for none.</summary>
        public long StampMs { get; }

        /// <summary>On the server's clock, or 0 for none.</summary>
        public long RespawnAtMs { get; }

        public string VisualVariant => look?.VisualVariant ?? "";

        public string Prompt => look?.Prompt ?? "";

        public IReadOnlyList<string> Verbs => known?.Verbs ?? Array.Empty<string>();

        public bool IsSolid => look?.IsSolid ?? false;

        public bool IsInteractable => known?.IsInteractable ?? false;

        internal bool IsPresent => look?.IsPresent ?? true;

        internal ObjectPath? Path { get; }

        public override string ToString() => $"{Placement} {State}";

        /// <summary>All else that can change follows from the record.</summary>
        internal bool HasSameRecord(LevelObject other) =>
            State == other.State && Value == other.Value && Revision == other.Revision
            && StampMs == other.StampMs && RespawnAtMs == other.RespawnAtMs;

        /// <summary>Whether the entity still has this record, as it does when only a game's field was sent.</summary>
        internal bool IsCurrent =>
            State == Entity[StandardFields.State].AsString() && Value == Entity[StandardFields.Value].AsDouble()
            && Revision == Entity[StandardFields.Revision].AsUInt64()
            && StampMs == Entity[StandardFields.StampMs].AsDouble()
            && RespawnAtMs == Entity[StandardFields.RespawnAtMs].AsDouble();

        private static JsonValue ParseProperties(Entity entity)
        {
            string json = entity[StandardFields.Properties].AsString();
            return JsonValue.Parse(json.Length > 0 ? json : "{}");
        }
    }
}
