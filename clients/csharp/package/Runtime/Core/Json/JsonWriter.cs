using System;
using System.Globalization;
using System.Text;

namespace Zoned
{
    /// <summary>Writes JSON into buffers that it keeps, and puts in the commas.</summary>
    internal sealed class JsonWriter
    {
        private const string HexDigits = "0123456789abcdef";

        private readonly char[] number = new char[32];
        private char[] text = new char[256];
        private byte[] utf8 = new byte[256];
        private int length;

        public JsonWriter Clear()
        {
            length = 0;
            return this;
        }

        public JsonWriter BeginObject() => Literal("{");

        public JsonWriter EndObject() => Append('}');

        public JsonWriter BeginArray() => Literal("[");

        public JsonWriter EndArray() => Append(']');

        public JsonWriter Key(string key) => Value(key).Append(':');

        public JsonWriter Value(string value)
        {
            Literal("\"");
            foreach (char letter in value)
            {
                if (letter < ' ')
                {
                    Append('\\').Append('u').Append('0').Append('0');
                    Append(HexDigits[letter >> 4]).Append(HexDigits[letter & 15]);
                    continue;
                }
                if (letter is '"' or '\\')
                {
                    Append('\\');
                }
                Append(letter);
            }
            return Append('"');
        }

        public JsonWriter Value(long value)
        {
            value.TryFormat(number, out int written, default, CultureInfo.InvariantCulture);
            return Literal(number.AsSpan(0, written));
        }

        /// <summary>Nine digits tell every two floats apart.</summary>
        public JsonWriter Value(float value)
        {
            value.TryFormat(number, out int written, "G9", CultureInfo.InvariantCulture);
            return Literal(number.AsSpan(0, written));
        }

        /// <summary>Starts a value with text that is JSON already.</summary>
        public JsonWriter Literal(ReadOnlySpan<char> json)
        {
            if (length > 0 && text[length - 1] is not ('{' or '[' or ':'))
            {
                Append(',');
            }
            foreach (char letter in json)
            {
                Append(letter);
            }
            return this;
        }

        /// <summary>The bytes are good until the next call.</summary>
        public ReadOnlySpan<byte> ToUtf8()
        {
            Buffers.Reserve(ref utf8, Encoding.UTF8.GetMaxByteCount(length));
            return utf8.AsSpan(0, Encoding.UTF8.GetBytes(text, 0, length, utf8, 0));
        }

        public override string ToString() => new(text, 0, length);

        private JsonWriter Append(char letter)
        {
            Buffers.Reserve(ref text, length + 1);
            text[length++] = letter;
            return this;
        }
    }
}
