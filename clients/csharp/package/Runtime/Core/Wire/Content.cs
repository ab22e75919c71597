using System.Collections.Generic;
using System.Linq;

namespace Zoned
{
    /// <summary>What a client is told of a zone's map.</summary>
    public sealed class Content
    {
        internal Content(JsonValue json)
        {
            Map = json["map"].AsString();
            HasTerrain = json["has_terrain"].AsBool();
            WorldStates = json["world_states"].Items.Select(name => name.AsString()).ToArray();
            Walls = json["walls"].Items.Select(wall => new Wall(wall)).ToArray();
            Portals = json["portals"].Items.Select(portal => new Portal(portal)).ToArray();
            var definitions = new Dictionary<string, Definition>();
            foreach (var member in json["definitions"].Members)
            {
                definitions[member.Key] = new Definition(member.Value);
            }
            Definitions = definitions;
        }

        public string Map { get; }

        /// <summary>Whether the map is a 3D level. Its triangles are not sent, so the avatar is not predicted.</summary>
        public bool HasTerrain { get; }

        /// <summary>The names of the bits in a mask of world states.</summary>
        public IReadOnlyList<string> WorldStates { get; }

        public IReadOnlyList<Wall> Walls { get; }

        public IReadOnlyList<Portal> Portals { get; }

        public IReadOnlyDictionary<string, Definition> Definitions { get; }
    }

    /// <summary>The bottom and top of something. Either may be infinite.</summary>
    public readonly struct Heights
    {
        internal Heights(JsonValue json)
        {
            Bottom = json[0].AsDouble(double.NegativeInfinity);
            Top = json[1].AsDouble(double.PositiveInfinity);
        }

        internal Heights(FieldValue field, double above = 0)
        {
            Bottom = above + field[0].AsDouble();
            Top = above + field[1].AsDouble();
        }

        public double Bottom { get; }

        public double Top { get; }

        /// <summary>Whether they share more than a point.</summary>
        public bool Overlaps(Heights other) => Bottom < other.Top && Top > other.Bottom;
    }

    public sealed class Wall
    {
        internal Wall(JsonValue json)
        {
            Layer = json["layer"].AsInt32();
            WorldStates = json["world_states"].AsUInt32();
            Heights = new Heights(json["heights"]);
            var shapes = json["shapes"].Items;
            Parts = new Shape[shapes.Count];
            for (int index = 0; index < Parts.Length; index++)
            {
                Parts[index] = Shape.Parse(shapes[index]);
            }
        }

        public int Layer { get; }

        /// <summary>The mask of the world states in which it stands.</summary>
        public uint WorldStates { get; }

        public Heights Heights { get; }

        public IReadOnlyList<Shape> Shapes => Parts;

        internal Shape[] Parts { get; }
    }

    public sealed class Portal
    {
        internal Portal(JsonValue json)
        {
            Id = json["id"].AsString();
            WorldStates = json["world_states"].AsUInt32();
            Heights = new Heights(json["heights"]);
            Shape = Shape.Parse(json["shape"]);
        }

        public string Id { get; }

        /// <summary>The mask of the world states in which it is open.</summary>
        public uint WorldStates { get; }

        public Heights Heights { get; }

        public Shape Shape { get; }
    }

    /// <summary>A kind of object, from the catalog.</summary>
    public sealed class Definition
    {
        internal Definition(JsonValue json)
        {
            Label = json["label"].AsString();
            Kind = json["kind"].AsString();
            Reach = json["reach"].AsDouble(double.PositiveInfinity);
            InitialState = json["initial_state"].AsString();
            InitialValue = json["initial_value"].AsInt32();
            var states = new Dictionary<string, ObjectState>();
            foreach (var member in json["states"].Members)
            {
                states[member.Key] = new ObjectState(member.Value);
            }
            States = states;
        }

        public string Label { get; }

        public string Kind { get; }

        /// <summary>Infinite if any distance will do.</summary>
        public double Reach { get; }

        public string InitialState { get; }

        public int InitialValue { get; }

        public IReadOnlyDictionary<string, ObjectState> States { get; }
    }

    /// <summary>How an object looks and acts in one of its states.</summary>
    public sealed class ObjectState
    {
        internal ObjectState(JsonValue json)
        {
            VisualVariant = json["visual_variant"].AsString();
            Prompt = json["prompt"].AsString();
            Verbs = json["verbs"].Items.Select(verb => verb.AsString()).ToArray();
            IsSolid = json["solid"].AsBool();
            IsInteractable = json["interactable"].AsBool();
            IsPresent = json["present"].AsBool(true);
        }

        public string VisualVariant { get; }

        public string Prompt { get; }

        public IReadOnlyList<string> Verbs { get; }

        public bool IsSolid { get; }

        public bool IsInteractable { get; }

        public bool IsPresent { get; }
    }
}
