using System;
using System.Collections.Generic;

namespace Zoned
{
    internal enum RecordKind
    {
        Enter = 0,
        Leave = 1,
        Turn = 2,
        Segment = 3,
        Owner = 4,
        Clock = 5,

        /// <summary>On the wire, the mask of the groups is added to this.</summary>
        Change = 8,
    }

    /// <summary>A record that has been checked, and waits to be applied.</summary>
    internal struct Record
    {
        public RecordKind Kind;
        public Entity Entity;
        public Segment Segment;
        public int Groups;

        /// <summary>Where its fields start in the frame.</summary>
        public int FieldsAt;

        public readonly bool Carries(Field field) => Kind switch
        {
            RecordKind.Enter => field.Section != Section.Owner,
            RecordKind.Owner => field.Section == Section.Owner && (field.GroupBit & Groups) != 0,
            _ => field.Section == Section.Public && (field.GroupBit & Groups) != 0,
        };
    }

    /// <summary>Checks a whole frame against the view, and lists its records. It changes no entity.</summary>
    internal sealed class FrameParser
    {
        private readonly DocumentCache documents;
        private readonly Dictionary<uint, Entity> inView;

        /// <summary>The entities that have entered so far in this frame, and null for those that have left.</summary>
        private readonly Dictionary<uint, Entity?> replaced = new();
        private Record[] records = new Record[64];
        private int count;

        public FrameParser(DocumentCache documents, Dictionary<uint, Entity> inView)
        {
            this.documents = documents;
            this.inView = inView;
        }

        public bool IsReset { get; private set; }

        public Zone Zone { get; private set; } = null!;

        public long Tick { get; private set; }

        public long TimeMs { get; private set; }

        public ReadOnlySpan<Record> Records => new(records, 0, count);

        /// <exception cref="FormatException">The frame is damaged.</exception>
        public void Parse(ReadOnlySpan<byte> frame, Zone? lastZone, long lastTick, long lastTimeMs)
        {
            var reader = new ByteReader(frame);
            count = 0;
            replaced.Clear();
            long ticks = (long)reader.Varint();
            IsReset = ticks == 0;
            if (IsReset)
            {
                Tick = (long)reader.Varint();
                TimeMs = (long)reader.Varint();
                Zone = new Zone(ref reader, documents, lastZone);
            }
            else
            {
                Zone = lastZone ?? throw new FormatException("the first frame is not a reset");
                if (Math.Max(lastTick, lastTimeMs) + ((double)ticks * Zone.TickMs) >= long.MaxValue)
                {
                    throw new FormatException("a frame's tick is out of range");
                }
                Tick = lastTick + ticks;
                TimeMs = lastTimeMs + (ticks * Zone.TickMs);
            }

            while (reader.Remaining > 0)
            {
                ParseRecord(ref reader);
            }
            if ((IsReset || replaced.Count > 0) && Find(Zone.AvatarId) == null)
            {
                throw new FormatException("the avatar is not in view");
            }
        }

        /// <returns>The mask of the groups that have fields in the record.</returns>
        private static int CheckFields(ref ByteReader reader, ref Record record)
        {
            record.FieldsAt = reader.Position;
            int groups = 0;
            foreach (var field in record.Entity.Archetype.Layout)
            {
                if (record.Carries(field))
                {
                    ValueDecoder.Check(ref reader, field.Codec);
                    groups |= field.GroupBit;
                }
            }
            return groups;
        }

        private void ParseRecord(ref ByteReader reader)
        {
            var kind = (RecordKind)reader.Varint((int)RecordKind.Change + byte.MaxValue);
            if (kind == RecordKind.Clock)
            {
                TimeMs = (long)reader.Varint();
                return;
            }
            if (kind is > RecordKind.Clock and <= RecordKind.Change)
            {
                throw new FormatException($"unknown record kind {(int)kind}");
            }

            uint id = (uint)reader.Varint(uint.MaxValue);
            if (count == records.Length)
            {
                Array.Resize(ref records, 2 * count);
            }
            ref var record = ref records[count++];
            record.Kind = kind > RecordKind.Change ? RecordKind.Change : kind;
            if (kind == RecordKind.Enter)
            {
                ParseEnter(ref reader, id, ref record);
                return;
            }

            record.Entity = Find(id) ?? throw new FormatException($"entity {id} is not in view");
            switch (kind)
            {
                case RecordKind.Leave:
                    replaced[id] = null;
                    break;
                case RecordKind.Turn or RecordKind.Segment:
                    var archetype = record.Entity.Archetype;
                    if (!archetype.HasMotion)
                    {
                        throw new FormatException($"entity {id} moves, but has no motion");
                    }
                    record.Segment = Zone.ReadSegment(ref reader, archetype, Tick, kind == RecordKind.Turn);
                    break;
                default:
                    record.Groups = kind == RecordKind.Owner ? reader.Byte() : kind - RecordKind.Change;
                    if (CheckFields(ref reader, ref record) != record.Groups)
                    {
                        throw new FormatException($"a record of entity {id} names a group without fields");
                    }
                    break;
            }
        }

        private void ParseEnter(ref ByteReader reader, uint id, ref Record record)
        {
            if (Find(id) != null)
            {
                throw new FormatException($"entity {id} enters twice");
            }
            int number = reader.Byte();
            var archetype = number < Zone.Archetypes.Count
                ? Zone.Archetypes[number]
                : throw new FormatException($"unknown archetype {number}");
            record.Entity = new Entity(id, archetype);
            record.Segment = archetype.HasMotion
                ? Zone.ReadSegment(ref reader, archetype, Tick, isTurn: false)
                : Zone.ReadPosition(ref reader, Tick);
            CheckFields(ref reader, ref record);
            replaced[id] = record.Entity;
        }

        private Entity? Find(uint id)
        {
            if (replaced.Count > 0 && replaced.TryGetValue(id, out var entity))
            {
                return entity;
            }
            return !IsReset && inView.TryGetValue(id, out entity) ? entity : null;
        }
    }
}
