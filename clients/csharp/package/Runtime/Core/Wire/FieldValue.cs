using System;

namespace Zoned
{
    /// <summary>
    /// A field of an entity, or an item of a list. No read allocates. A value that is absent reads as
    /// zero or empty, and reading one as a kind that it is not throws an <see cref="InvalidCastException"/>.
    /// Lists and bytes lie in the entity's own buffers, so copy what you need beyond the next poll.
    /// </summary>
    public readonly struct FieldValue
    {
        private readonly Slot slot;

        internal FieldValue(Codec codec, Slot slot)
        {
            Codec = codec;
            this.slot = slot;
        }

        /// <summary>Null if the value is absent.</summary>
        public Codec? Codec { get; }

        /// <summary>False if the archetype has no such field, or if only the entity's owner is sent it.</summary>
        public bool HasValue => Codec != null;

        /// <summary>How many items a list has.</summary>
        public int Count => (int)As(ValueKind.List).Bits;

        /// <summary>An item of a list. It is absent if the index is out of range.</summary>
        public FieldValue this[int index] =>
            index >= 0 && index < Count ? new FieldValue(Codec!.Item!, ((Slot[])slot.Buffer!)[index]) : default;

        public bool AsBool() => As(ValueKind.Boolean).Bits != 0;

        /// <exception cref="OverflowException">The integer does not fit.</exception>
        public int AsInt32() => checked((int)AsInt64());

        /// <inheritdoc cref="AsInt32"/>
        public uint AsUInt32() => checked((uint)AsInt64());

        /// <inheritdoc cref="AsInt32"/>
        public long AsInt64() => IsUInt64 ? checked((long)AsUInt64()) : As(ValueKind.Whole).Bits;

        /// <inheritdoc cref="AsInt32"/>
        public ulong AsUInt64() => IsUInt64 ? (ulong)slot.Bits : checked((ulong)AsInt64());

        /// <summary>A float, a quantized value, or an integer.</summary>
        public double AsDouble()
        {
            if (Codec?.Kind == ValueKind.Whole)
            {
                return IsUInt64 ? (double)AsUInt64() : slot.Bits;
            }
            return As(ValueKind.Real).Real;
        }

        /// <inheritdoc cref="AsDouble"/>
        public float AsSingle() => (float)AsDouble();

        /// <summary>The name that an <c>enum</c> stands for. <see cref="AsInt32"/> gives its index.</summary>
        public string AsEnumName()
        {
            if (Codec == null)
            {
                return "";
            }
            return Codec.Names.Count > 0 ? Codec.Names[AsInt32()] : throw Mismatch("an enum");
        }

        public Vec2 AsVec2() =>
            As(ValueKind.Vec2).Buffer is Slot[] axes ? new Vec2(axes[0].Real, axes[1].Real) : default;

        public Vec3 AsVec3() =>
            As(ValueKind.Vec3).Buffer is Slot[] axes ? new Vec3(axes[0].Real, axes[1].Real, axes[2].Real) : default;

        /// <summary>A rotation. An absent one is the identity.</summary>
        public Quat AsQuat() => As(ValueKind.Quat).Buffer is Slot[] parts
            ? new Quat(parts[0].Real, parts[1].Real, parts[2].Real, parts[3].Real)
            : new Quat(0, 0, 0, 1);

        /// <summary>The id in an <c>entity_ref</c>, or null for none. That entity need not be in view.</summary>
        public uint? AsEntityId() => As(ValueKind.Entity).Bits == 0 ? null : (uint?)(slot.Bits - 1);

        public string AsString() => (string?)As(ValueKind.Text).Buffer ?? "";

        public ReadOnlyMemory<byte> AsBytes() =>
            As(ValueKind.Bytes).Buffer is byte[] bytes ? new ReadOnlyMemory<byte>(bytes, 0, (int)slot.Bits) : default;

        /// <summary>A list with typed items, as in <c>AsList(item => item.AsInt32())</c>.</summary>
        public FieldList<T> AsList<T>(Func<FieldValue, T> read) => new(this, read);

        private bool IsUInt64 => Codec?.Encoded == Encoded.VarUnsigned;

        private Slot As(ValueKind kind) => Codec == null || Codec.Kind == kind ? slot : throw Mismatch(kind.ToString());

        private InvalidCastException Mismatch(string wanted) =>
            new($"a field of the codec {Codec!.Name} cannot be read as {wanted}");
    }

    /// <summary>
    /// A list field with typed items. It is good until the next poll, and <c>foreach</c> allocates nothing.
    /// </summary>
    public readonly struct FieldList<T>
    {
        private readonly FieldValue list;
        private readonly Func<FieldValue, T> read;

        internal FieldList(FieldValue list, Func<FieldValue, T> read)
        {
            this.list = list;
            this.read = read;
        }

        public int Count => list.Count;

        public T this[int index] =>
            index >= 0 && index < Count ? read(list[index]) : throw new ArgumentOutOfRangeException(nameof(index));

        public Enumerator GetEnumerator() => new(this);

        public T[] ToArray()
        {
            var copy = new T[Count];
            for (int index = 0; index < copy.Length; index++)
            {
                copy[index] = this[index];
            }
            return copy;
        }

        public struct Enumerator
        {
            private readonly FieldList<T> items;
            private int index;

            internal Enumerator(FieldList<T> items)
            {
                this.items = items;
                index = -1;
            }

            public readonly T Current => items[index];

            public bool MoveNext() => ++index < items.Count;
        }
    }
}
