using System;
using System.Collections.Generic;

namespace Zoned
{
    /// <summary>The fields of players and objects that the client itself reads.</summary>
    internal static class StandardFields
    {
        private static readonly Dictionary<string, Func<Codec, bool>> Rules = new();

        public static readonly FieldKey Name = Declare("player", "name", IsText);
        public static readonly FieldKey DisplayName = Declare("player", "zoned.display_name", IsText);
        public static readonly FieldKey Radius = Declare("player", "radius", IsNumber);
        public static readonly FieldKey Steered = Declare("player", "steered", IsNumber);
        public static readonly FieldKey Corrected = Declare("player", "corrected", IsNumber);
        public static readonly FieldKey CorrectionTag = Declare("player", "zoned.correction_tag", IsText);
        public static readonly FieldKey Speed = Declare("player", "speed", IsNumber);
        public static readonly FieldKey WorldStates = Declare("player", "world_states", IsNumber);
        public static readonly FieldKey Layers = Declare("player", "layers", IsNumber);
        public static readonly FieldKey BodyHeights = Declare("player", "heights", AreNumbers);
        public static readonly FieldKey Items = Declare("player", "items", codec => codec.Item?.Kind == ValueKind.Text);
        public static readonly FieldKey Counts =
            Declare("player", "counts", codec => codec.Item?.Encoded == Encoded.VarUnsigned);

        public static readonly FieldKey Placement = Declare("object", "placement", IsText);
        public static readonly FieldKey Definition = Declare("object", "definition", IsText);
        public static readonly FieldKey Properties = Declare("object", "zoned.properties", IsText);
        public static readonly FieldKey Footprint = Declare("object", "footprint", AreNumbers);
        public static readonly FieldKey Layer = Declare("object", "layer", IsNumber);
        public static readonly FieldKey Heights = Declare("object", "heights", AreNumbers);
        public static readonly FieldKey Path = Declare("object", "path", AreNumbers);
        public static readonly FieldKey PathSpeed = Declare("object", "path_speed", IsNumber);
        public static readonly FieldKey PathMode = Declare("object", "path_mode", codec => codec.Names.Count > 0);
        public static readonly FieldKey State = Declare("object", "state", IsText);
        public static readonly FieldKey Value = Declare("object", "value", IsNumber);
        public static readonly FieldKey Revision =
            Declare("object", "revision", codec => codec.Encoded == Encoded.VarUnsigned);
        public static readonly FieldKey StampMs = Declare("object", "stamp_ms", IsNumber);
        public static readonly FieldKey RespawnAtMs = Declare("object", "respawn_at_ms", IsNumber);

        /// <summary>Refuses a schema that would later make a read throw in the game's loop.</summary>
        public static void Check(Field field)
        {
            if (Rules.TryGetValue($"{field.Archetype.Name} {field.Name}", out var fits) && !fits(field.Codec))
            {
                throw new FormatException(
                    $"the {field.Archetype.Name} field {field.Name} cannot have the codec {field.Codec.Name}");
            }
        }

        private static FieldKey Declare(string archetype, string name, Func<Codec, bool> fits)
        {
            Rules.Add($"{archetype} {name}", fits);
            return new FieldKey(name);
        }

        private static bool IsText(Codec codec) => codec.Kind == ValueKind.Text;

        private static bool IsNumber(Codec codec) => codec.Kind is ValueKind.Whole or ValueKind.Real;

        private static bool AreNumbers(Codec codec) => codec.Item != null && IsNumber(codec.Item);
    }
}
