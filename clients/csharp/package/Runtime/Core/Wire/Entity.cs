namespace Zoned
{
    /// <summary>A stretch of straight movement.</summary>
    public readonly struct Segment
    {
        internal Segment(Vec3 origin, Vec3 velocity, long startTick)
        {
            Origin = origin;
            Velocity = velocity;
            StartTick = startTick;
        }

        /// <summary>Where the entity was at <see cref="StartTick"/>.</summary>
        public Vec3 Origin { get; }

        /// <summary>In units a second.</summary>
        public Vec3 Velocity { get; }

        public long StartTick { get; }
    }

    /// <summary>
    /// Anything in view. Frames update it in place. Once it has left, it keeps its last values, and
    /// whatever comes into view next is another instance, even under the same id.
    /// </summary>
    public sealed class Entity
    {
        private readonly Slot[] slots;

        internal Entity(uint id, Archetype archetype)
        {
            Id = id;
            Archetype = archetype;
            slots = new Slot[archetype.Layout.Length];
        }

        public uint Id { get; }

        public Archetype Archetype { get; }

        public Segment Segment { get; internal set; }

        public bool IsInView { get; internal set; }

        /// <summary>Whether this player owns it, and so has its owner fields.</summary>
        public bool IsOwned => OwnerGroups != 0;

        /// <summary>Who a player is. It is empty for other entities.</summary>
        public string Name => Archetype.IsPlayer ? this[StandardFields.Name].AsString() : "";

        /// <summary>
        /// What to call a player: their display name, or else <see cref="Name"/>, which alone is unique.
        /// </summary>
        public string DisplayName
        {
            get
            {
                string shown = Archetype.IsPlayer ? this[StandardFields.DisplayName].AsString() : "";
                return shown.Length > 0 ? shown : Name;
            }
        }

        /// <summary>The mask of the owner groups that have come.</summary>
        internal int OwnerGroups { get; set; }

        /// <summary>The frame or patch that last brought it or its fields, so that each reports it once.</summary>
        internal long LastNews { get; set; }

        /// <summary>Where a mover was drawn when the last frame came, if it was in view before that.</summary>
        internal Vec3? LastDrawn { get; set; }

        /// <summary>That, less where the frame put it.</summary>
        internal Vec3 DrawError { get; set; }

        public FieldValue this[string name] => Read(Archetype.FindField(name));

        /// <summary>The same as by name, without the look-up.</summary>
        public FieldValue this[FieldKey key] => Read(key.Find(Archetype));

        public override string ToString() => $"{Archetype.Name} {Id}";

        internal ref Slot SlotOf(Field field) => ref slots[field.Index];

        private FieldValue Read(Field? field)
        {
            bool isAbsent = field == null || (field.Section == Section.Owner && (OwnerGroups & field.GroupBit) == 0);
            return isAbsent ? default : new FieldValue(field!.Codec, slots[field.Index]);
        }
    }
}
