using System;
using System.Collections.Generic;
using System.Linq;

namespace Zoned
{
    /// <summary>When a field is sent, and to whom.</summary>
    public enum Section
    {
        /// <summary>Once, as the entity comes into view.</summary>
        Enter,

        /// <summary>To all who see the entity, whenever its group changes.</summary>
        Public,

        /// <summary>Only to the player who owns the entity.</summary>
        Owner,
    }

    /// <summary>A field that an archetype declares.</summary>
    public sealed class Field
    {
        internal Field(Archetype archetype, int index, JsonValue json)
        {
            Archetype = archetype;
            Index = index;
            Name = json["name"].AsString();
            Codec = new Codec(json["codec"]);
            Section = json["section"].AsString() switch
            {
                "enter" => Section.Enter,
                "public" => Section.Public,
                "owner" => Section.Owner,
                _ => throw new FormatException($"the field {Name} has an unknown section"),
            };
            uint group = json["group"].AsUInt32();
            GroupBit = group < 8
                ? 1 << (int)group
                : throw new FormatException($"the field {Name} has an invalid group");
        }

        public Archetype Archetype { get; }

        public string Name { get; }

        public Section Section { get; }

        public Codec Codec { get; }

        internal int Index { get; }

        internal int GroupBit { get; }
    }

    /// <summary>A kind of entity: <c>player</c>, <c>object</c>, <c>entity</c> or one of the game's.</summary>
    public sealed class Archetype
    {
        private readonly Dictionary<string, Field> byName = new();

        internal Archetype(JsonValue json)
        {
            Name = json["name"].AsString();
            IsPlayer = Name == "player";
            IsObject = Name == "object";
            if (!json["motion"].IsNull)
            {
                MaxSpeed = json["motion"]["max_speed"].AsDouble();
                SpeedBits = Codec.Width(json["motion"], 8);
                SpeedStep = MaxSpeed / Codec.Limit(SpeedBits);
            }

            var fields = json["fields"].Items;
            Layout = new Field[fields.Count];
            for (int index = 0; index < Layout.Length; index++)
            {
                var field = new Field(this, index, fields[index]);
                StandardFields.Check(field);
                Layout[index] = field;
                byName[field.Name] = field;
            }
        }

        public string Name { get; }

        public IReadOnlyList<Field> Fields => Layout;

        public bool IsPlayer { get; }

        public bool IsObject { get; }

        /// <summary>False if its entities stay where they came into view.</summary>
        public bool HasMotion => SpeedBits > 0;

        /// <summary>The speed above which a move is a teleport, in units a second.</summary>
        public double MaxSpeed { get; }

        internal Field[] Layout { get; }

        internal int SpeedBits { get; }

        internal double SpeedStep { get; }

        public Field? FindField(string name) => byName.TryGetValue(name, out var field) ? field : null;

        internal static Archetype[] ParseSchema(JsonValue json) =>
            json["archetypes"].Items.Select(archetype => new Archetype(archetype)).ToArray();
    }

    /// <summary>
    /// A field's name that remembers where it last found the field. Keep one in a static: it works for
    /// any archetype and any client, and through a change of schema.
    /// </summary>
    public sealed class FieldKey
    {
        private Field? last;

        public FieldKey(string name)
        {
            Name = name ?? throw new ArgumentNullException(nameof(name));
        }

        public string Name { get; }

        internal Field? Find(Archetype archetype)
        {
            // It is read once, since clients on other threads may share the key.
            var field = last;
            if (field?.Archetype != archetype)
            {
                field = archetype.FindField(Name);
                last = field;
            }
            return field;
        }
    }
}
