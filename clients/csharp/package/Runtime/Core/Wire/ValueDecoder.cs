using System;

namespace Zoned
{
    /// <summary>Where a decoded value is kept. A new value reuses the old one's buffer.</summary>
    internal struct Slot
    {
        /// <summary>An integer, a double's bits, or how much of the buffer is in use.</summary>
        public long Bits;

        /// <summary>A string, the bytes, or the slots of a list's items or of a vector's components.</summary>
        public object? Buffer;

        public double Real
        {
            readonly get => BitConverter.Int64BitsToDouble(Bits);
            set => Bits = BitConverter.DoubleToInt64Bits(value);
        }
    }

    /// <summary>The codecs. Checking is apart from decoding, so that a damaged frame changes nothing.</summary>
    internal sealed class ValueDecoder
    {
        private char[] letters = new char[128];

        /// <summary>Passes over a value, and throws if its codec cannot have produced it.</summary>
        public static void Check(ref ByteReader reader, Codec codec)
        {
            switch (codec.Encoded)
            {
                case Encoded.VarUnsigned or Encoded.VarSigned:
                    reader.Varint(codec.MaxCode);
                    break;
                case Encoded.EntityRef:
                    reader.Varint(1UL << 32);
                    break;
                case Encoded.Vector:
                    reader.Bytes((ulong)(codec.Axes * codec.Bits / 8));
                    break;
                case Encoded.Str:
                    reader.TextBytes(codec.MaxLength);
                    break;
                case Encoded.Blob or Encoded.Bytes:
                    ReadBytes(ref reader, codec);
                    break;
                case Encoded.List:
                    ulong count = reader.Varint(codec.MaxLength);
                    if (count < codec.MinLength || count > (ulong)reader.Remaining)
                    {
                        throw new FormatException($"a list cannot have {count} items");
                    }
                    for (ulong index = 0; index < count; index++)
                    {
                        Check(ref reader, codec.Item!);
                    }
                    break;
                default:
                    if (reader.Unsigned(codec.Bits) > codec.MaxCode)
                    {
                        throw new FormatException($"a value of the codec {codec.Name} is over {codec.MaxCode}");
                    }
                    break;
            }
        }

        /// <summary>
        /// Decodes a value that <see cref="Check"/> has passed, in a frame of <paramref name="tick"/>.
        /// </summary>
        public void Decode(ref ByteReader reader, Codec codec, long tick, ref Slot slot)
        {
            switch (codec.Kind)
            {
                case ValueKind.Real:
                    slot.Real = ReadReal(ref reader, codec);
                    break;
                case ValueKind.Vec2 or ValueKind.Vec3:
                    foreach (ref var axis in Resize<Slot>(ref slot, codec.Axes))
                    {
                        axis.Real = reader.Signed(codec.Bits) * codec.Scale;
                    }
                    break;
                case ValueKind.Quat:
                    DecodeQuat(reader.Unsigned(32), Resize<Slot>(ref slot, 4));
                    break;
                case ValueKind.Text:
                    slot.Buffer = ToText(ReadBytes(ref reader, codec), (string?)slot.Buffer);
                    break;
                case ValueKind.Bytes:
                    var bytes = ReadBytes(ref reader, codec);
                    bytes.CopyTo(Resize<byte>(ref slot, bytes.Length));
                    break;
                case ValueKind.List:
                    foreach (ref var item in Resize<Slot>(ref slot, (int)reader.Varint()))
                    {
                        Decode(ref reader, codec.Item!, tick, ref item);
                    }
                    break;
                default:
                    slot.Bits = ReadInteger(ref reader, codec, tick);
                    break;
            }
        }

        private static long ReadInteger(ref ByteReader reader, Codec codec, long tick)
        {
            switch (codec.Encoded)
            {
                case Encoded.Unsigned:
                    return reader.Unsigned(codec.Bits);
                case Encoded.Signed:
                    return reader.Signed(codec.Bits);
                case Encoded.VarSigned:
                    ulong zigzag = reader.Varint(ulong.MaxValue);
                    return (long)(zigzag >> 1) ^ -(long)(zigzag & 1);
                case Encoded.TickLo:
                    return Math.Max(tick - ((tick - reader.Unsigned(16)) & 0xffff), 0);
                default:
                    return (long)reader.Varint(ulong.MaxValue);
            }
        }

        private static double ReadReal(ref ByteReader reader, Codec codec) => codec.Encoded switch
        {
            Encoded.F32 => reader.Single(),
            Encoded.F16 => FromHalf(reader.Unsigned(16)),
            Encoded.Quant => codec.Offset + (reader.Unsigned(codec.Bits) * codec.Scale),
            Encoded.Unorm => reader.Unsigned(codec.Bits) / (double)codec.MaxCode,
            Encoded.Snorm => Math.Max(reader.Signed(codec.Bits) / Codec.Limit(codec.Bits), -1),
            _ => reader.Signed(codec.Bits) * (2 * Math.PI) / (1L << codec.Bits),
        };

        private static ReadOnlySpan<byte> ReadBytes(ref ByteReader reader, Codec codec) =>
            reader.Bytes(codec.Encoded == Encoded.Bytes ? codec.MaxLength : reader.Varint(codec.MaxLength));

        private static double FromHalf(uint code)
        {
            double sign = code >> 15 == 1 ? -1 : 1;
            int exponent = (int)(code >> 10) & 31;
            long fraction = code & 1023;
            if (exponent == 31)
            {
                return fraction == 0 ? sign * double.PositiveInfinity : double.NaN;
            }
            long steps = exponent == 0 ? fraction : (1024 + fraction) << (exponent - 1);
            return sign * steps / (1 << 24);
        }

        private static void DecodeQuat(uint code, Span<Slot> components)
        {
            int dropped = (int)(code & 3);
            double squares = 0;
            for (int index = 0; index < 3; index++)
            {
                int signed = (int)(code << (20 - (10 * index))) >> 22;
                double component = signed / 511.0 * Math.Sqrt(0.5);
                components[index < dropped ? index : index + 1].Real = component;
                squares += component * component;
            }
            components[dropped].Real = Math.Sqrt(Math.Max(0, 1 - squares));
        }

        private static Span<T> Resize<T>(ref Slot slot, int length)
        {
            var buffer = (T[]?)slot.Buffer ?? Array.Empty<T>();
            Buffers.Reserve(ref buffer, length);
            slot.Buffer = buffer;
            slot.Bits = length;
            return buffer.AsSpan(0, length);
        }

        /// <summary>A text comes again whenever its group changes, and is mostly the same.</summary>
        private string ToText(ReadOnlySpan<byte> utf8, string? old)
        {
            Buffers.Reserve(ref letters, utf8.Length);
            int length = utf8.IsEmpty ? 0 : ByteReader.Utf8.GetChars(utf8, letters);
            return old != null && old.AsSpan().SequenceEqual(letters.AsSpan(0, length))
                ? old
                : new string(letters, 0, length);
        }
    }
}
