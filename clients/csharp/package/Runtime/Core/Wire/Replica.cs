using System;
using System.Collections.Generic;

namespace Zoned
{
    /// <summary>What the frames have said, with no meaning given to any archetype.</summary>
    internal sealed class Replica
    {
        private readonly FrameParser parser;
        private readonly ValueDecoder decoder = new();

        public Replica(DocumentCache documents)
        {
            parser = new FrameParser(documents, Entities);
        }

        public Dictionary<uint, Entity> Entities { get; } = new();

        public Zone? Zone { get; private set; }

        public Entity? Avatar { get; private set; }

        public long Tick { get; private set; }

        /// <summary>The last tick's time on the server.</summary>
        public long TimeMs { get; private set; }

        /// <summary>How many frames and patches have been applied.</summary>
        public long NewsCount { get; private set; }

        /// <summary>Whether the last frame was a reset. The three lists also tell of the last frame.</summary>
        public bool WasReset { get; private set; }

        public List<Entity> Left { get; } = new();

        public List<Entity> Entered { get; } = new();

        /// <summary>Those that were in view already, and were sent fields.</summary>
        public List<Entity> Updated { get; } = new();

        /// <exception cref="FormatException">The frame is damaged, and nothing has changed.</exception>
        public void Apply(ReadOnlySpan<byte> frame)
        {
            Check(frame);
            Commit(frame);
        }

        /// <summary>Like <see cref="Apply"/>, but the tick and the time stay as they are.</summary>
        /// <exception cref="FormatException">The patch is damaged, and nothing has changed.</exception>
        public void ApplyPatch(ReadOnlySpan<byte> patch)
        {
            Check(patch);
            if (parser.IsReset)
            {
                throw new FormatException("a patch is a reset");
            }
            long tick = Tick;
            long timeMs = TimeMs;
            Commit(patch);
            Tick = tick;
            TimeMs = timeMs;
        }

        /// <summary>The first half of <see cref="Apply"/>, and the only one that throws.</summary>
        public void Check(ReadOnlySpan<byte> frame) => parser.Parse(frame, Zone, Tick, TimeMs);

        /// <summary>Applies the frame that has just been checked.</summary>
        public void Commit(ReadOnlySpan<byte> frame)
        {
            Zone = parser.Zone;
            Tick = parser.Tick;
            TimeMs = parser.TimeMs;
            WasReset = parser.IsReset;
            NewsCount++;
            Left.Clear();
            Entered.Clear();
            Updated.Clear();
            if (WasReset)
            {
                foreach (var entity in Entities.Values)
                {
                    entity.IsInView = false;
                    Left.Add(entity);
                }
                Entities.Clear();
            }
            foreach (ref readonly var record in parser.Records)
            {
                Commit(record, frame);
            }
            if (Avatar?.IsInView != true)
            {
                Avatar = Entities[Zone.AvatarId];
            }
        }

        private void Commit(in Record record, ReadOnlySpan<byte> frame)
        {
            var entity = record.Entity;
            switch (record.Kind)
            {
                case RecordKind.Enter:
                    entity.IsInView = true;
                    entity.Segment = record.Segment;
                    DecodeFields(record, frame);
                    Entities.Add(entity.Id, entity);
                    Entered.Add(entity);
                    entity.LastNews = NewsCount;
                    break;
                case RecordKind.Leave:
                    entity.IsInView = false;
                    Entities.Remove(entity.Id);
                    Updated.Remove(entity);
                    if (!Entered.Remove(entity))
                    {
                        Left.Add(entity);
                    }
                    break;
                case RecordKind.Turn or RecordKind.Segment:
                    entity.Segment = record.Segment;
                    break;
                default:
                    if (record.Kind == RecordKind.Owner)
                    {
                        entity.OwnerGroups = record.Groups == 0 ? 0 : entity.OwnerGroups | record.Groups;
                    }
                    DecodeFields(record, frame);
                    if (entity.LastNews != NewsCount)
                    {
                        Updated.Add(entity);
                        entity.LastNews = NewsCount;
                    }
                    break;
            }
        }

        private void DecodeFields(in Record record, ReadOnlySpan<byte> frame)
        {
            var reader = new ByteReader(frame, record.FieldsAt);
            foreach (var field in record.Entity.Archetype.Layout)
            {
                if (record.Carries(field))
                {
                    decoder.Decode(ref reader, field.Codec, Tick, ref record.Entity.SlotOf(field));
                }
            }
        }
    }
}
