using System;
using System.Buffers.Binary;
using System.Runtime.CompilerServices;
using System.Text;

namespace Zoned
{
    /// <summary>
    /// Reads the protocol's primitives, and throws a <see cref="FormatException"/> where the bytes hold none.
    /// </summary>
    internal ref struct ByteReader
    {
        public static readonly UTF8Encoding Utf8 =
            new(encoderShouldEmitUTF8Identifier: false, throwOnInvalidBytes: true);

        private readonly ReadOnlySpan<byte> bytes;
        private int position;

        public ByteReader(ReadOnlySpan<byte> bytes, int position = 0)
        {
            this.bytes = bytes;
            this.position = position;
        }

        public readonly int Position => position;

        public readonly int Remaining => bytes.Length - position;

        // Mono inlines almost nothing unless it is asked to.
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public byte Byte() => position < bytes.Length ? bytes[position++] : throw CutShort();

        public ReadOnlySpan<byte> Bytes(ulong length)
        {
            if (length > (ulong)Remaining)
            {
                throw CutShort();
            }
            var taken = bytes.Slice(position, (int)length);
            position += taken.Length;
            return taken;
        }

        public uint Unsigned(int bits)
        {
            var all = bytes;
            int at = position;
            uint value = 0;
            for (int shift = 0; shift < bits; shift += 8)
            {
                if (at >= all.Length)
                {
                    throw CutShort();
                }
                value |= (uint)all[at++] << shift;
            }
            position = at;
            return value;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public int Signed(int bits) => (int)(Unsigned(bits) << (32 - bits)) >> (32 - bits);

        public float Single() => BitConverter.Int32BitsToSingle(BinaryPrimitives.ReadInt32LittleEndian(Bytes(4)));

        public ulong Varint(ulong max = long.MaxValue)
        {
            ulong value = 0;
            for (int shift = 0; shift < 64; shift += 7)
            {
                ulong part = Byte();
                if (shift == 63 && part > 1)
                {
                    break;
                }
                value |= (part & 127) << shift;
                if (part < 128)
                {
                    return value <= max ? value : throw Over(max);
                }
            }
            throw Over(ulong.MaxValue);
        }

        /// <summary>The bytes of a text, checked to be UTF-8.</summary>
        public ReadOnlySpan<byte> TextBytes(ulong maxBytes)
        {
            var text = Bytes(Varint(maxBytes));
            try
            {
                _ = text.IsEmpty ? 0 : Utf8.GetCharCount(text);
                return text;
            }
            catch (DecoderFallbackException)
            {
                throw new FormatException("a text is not UTF-8");
            }
        }

        public string Text()
        {
            var text = TextBytes(int.MaxValue);
            return text.IsEmpty ? "" : Utf8.GetString(text);
        }

        private static FormatException CutShort() => new("a frame is cut short");

        private static FormatException Over(ulong max) => new($"a varint is over {max}");
    }
}
