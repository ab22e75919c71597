using System;
using System.Collections.Generic;

namespace Zoned
{
    /// <summary>What a reset frame says, which holds until the next one.</summary>
    public sealed class Zone
    {
        private const int PositionBits = 24;

        private readonly string schemaHash;
        private readonly string contentHash;
        private readonly Vec3 step;

        /// <summary>Reads a reset frame's header, from the length of a tick on.</summary>
        internal Zone(ref ByteReader reader, DocumentCache documents, Zone? last)
        {
            TickMs = (int)reader.Varint(int.MaxValue);
            Name = reader.Text();
            schemaHash = reader.Text();
            contentHash = reader.Text();
            Min = new Vec3(reader.Single(), reader.Single(), reader.Single());
            Max = new Vec3(reader.Single(), reader.Single(), reader.Single());
            AvatarId = (uint)reader.Varint(uint.MaxValue);

            step = (Max - Min) * (1.0 / (1 << PositionBits));
            if (!(step.X > 0 && step.Y > 0 && step.Z > 0 && double.IsFinite(step.Length)))
            {
                throw new FormatException("the zone's bounds are empty or endless");
            }
            if (TickMs == 0)
            {
                throw new FormatException("a tick has no length");
            }

            documents.Touch(schemaHash);
            documents.Touch(contentHash);
            Archetypes = last?.schemaHash == schemaHash
                ? last.Archetypes
                : documents.Parse(schemaHash, Archetype.ParseSchema);
            Content = last?.contentHash == contentHash
                ? last.Content
                : documents.Parse(contentHash, json => new Content(json));
        }

        public string Name { get; }

        /// <summary>The least corner of the bounds, whose X and Z are solid.</summary>
        public Vec3 Min { get; }

        public Vec3 Max { get; }

        public int TickMs { get; }

        /// <summary>The schema.</summary>
        public IReadOnlyList<Archetype> Archetypes { get; }

        public Content Content { get; }

        internal uint AvatarId { get; }

        /// <summary>Where a segment leads by a tick, which may be a fraction.</summary>
        internal Vec3 Extrapolate(Segment segment, double tick)
        {
            var at = segment.Origin + (segment.Velocity * ((tick - segment.StartTick) * TickMs / 1000));
            return new Vec3(
                Math.Clamp(at.X, Min.X, Max.X), Math.Clamp(at.Y, Min.Y, Max.Y), Math.Clamp(at.Z, Min.Z, Max.Z));
        }

        /// <summary>Reads the position of an entity without motion.</summary>
        internal Segment ReadPosition(ref ByteReader reader, long tick)
        {
            double x = ReadCoordinate(ref reader, Min.X, step.X);
            double y = ReadCoordinate(ref reader, Min.Y, step.Y);
            double z = ReadCoordinate(ref reader, Min.Z, step.Z);
            return new Segment(new Vec3(x, y, z), default, tick);
        }

        /// <summary>Reads a segment. A turn is a flat one without an age.</summary>
        internal Segment ReadSegment(ref ByteReader reader, Archetype archetype, long tick, bool isTurn)
        {
            ulong ageAndRaised = isTurn ? 0 : reader.Varint(ulong.MaxValue);
            long start = tick - (long)(ageAndRaised / 2);
            if (start < 0)
            {
                throw new FormatException("a segment starts before tick 0");
            }
            double x = ReadCoordinate(ref reader, Min.X, step.X);
            double z = ReadCoordinate(ref reader, Min.Z, step.Z);
            double speedX = ReadSpeed(ref reader, archetype);
            double speedZ = ReadSpeed(ref reader, archetype);
            bool isRaised = ageAndRaised % 2 == 1;
            double y = isRaised ? ReadCoordinate(ref reader, Min.Y, step.Y) : 0;
            double speedY = isRaised ? ReadSpeed(ref reader, archetype) : 0;
            return new Segment(new Vec3(x, y, z), new Vec3(speedX, speedY, speedZ), start);
        }

        private static double ReadCoordinate(ref ByteReader reader, double min, double size) =>
            min + (reader.Unsigned(PositionBits) * size);

        private static double ReadSpeed(ref ByteReader reader, Archetype archetype) =>
            reader.Signed(archetype.SpeedBits) * archetype.SpeedStep;
    }
}
