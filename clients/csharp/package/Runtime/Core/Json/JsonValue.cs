using System;
using System.Collections.Generic;
using System.Globalization;

namespace Zoned
{
    public enum JsonKind
    {
        Null,
        Boolean,
        Number,
        Text,
        Array,
        Map,
    }

    /// <summary>
    /// Parsed JSON, such as an item's data. A key or an index that is absent gives a null value, and a
    /// null value reads as the fallback, so <c>data["stats"]["damage"].AsInt32()</c> needs no checks.
    /// Reading a value as another kind throws a <see cref="FormatException"/>.
    /// </summary>
    public sealed class JsonValue
    {
        private static readonly Dictionary<string, JsonValue> NoMembers = new();

        /// <summary>A string's content, or a number or a boolean as it was written.</summary>
        private readonly string text = "";
        private readonly IReadOnlyList<JsonValue> items = Array.Empty<JsonValue>();
        private readonly Dictionary<string, JsonValue> members = NoMembers;

        internal JsonValue(JsonKind kind, string text)
        {
            Kind = kind;
            this.text = text;
        }

        internal JsonValue(List<JsonValue> items)
        {
            Kind = JsonKind.Array;
            this.items = items;
        }

        internal JsonValue(Dictionary<string, JsonValue> members)
        {
            Kind = JsonKind.Map;
            this.members = members;
        }

        public static JsonValue Null { get; } = new(JsonKind.Null, "null");

        public JsonKind Kind { get; }

        public bool IsNull => Kind == JsonKind.Null;

        /// <summary>An array's values.</summary>
        public IReadOnlyList<JsonValue> Items => Expect(JsonKind.Array).items;

        /// <summary>An object's values by key.</summary>
        public IReadOnlyDictionary<string, JsonValue> Members => Expect(JsonKind.Map).members;

        public JsonValue this[string key] => Members.TryGetValue(key, out var value) ? value : Null;

        public JsonValue this[int index] => index >= 0 && index < Items.Count ? Items[index] : Null;

        /// <exception cref="FormatException">The text is not JSON.</exception>
        public static JsonValue Parse(string json) => new JsonParser(json).ParseDocument();

        public bool AsBool(bool fallback = false) => IsNull ? fallback : Expect(JsonKind.Boolean).text == "true";

        public string AsString(string fallback = "") => IsNull ? fallback : Expect(JsonKind.Text).text;

        public double AsDouble(double fallback = 0) =>
            IsNull ? fallback : JsonNumber.ToDouble(Expect(JsonKind.Number).text);

        public int AsInt32(int fallback = 0) => IsNull ? fallback : (int)Integer(int.MinValue, int.MaxValue);

        public uint AsUInt32(uint fallback = 0) => IsNull ? fallback : (uint)Integer(0, uint.MaxValue);

        public long AsInt64(long fallback = 0) => IsNull ? fallback : (long)Integer(long.MinValue, long.MaxValue);

        public ulong AsUInt64(ulong fallback = 0) => IsNull ? fallback : (ulong)Integer(0, ulong.MaxValue);

        /// <summary>The value as JSON text.</summary>
        public override string ToString()
        {
            var writer = new JsonWriter();
            WriteTo(writer);
            return writer.ToString();
        }

        private void WriteTo(JsonWriter writer)
        {
            switch (Kind)
            {
                case JsonKind.Text:
                    writer.Value(text);
                    break;
                case JsonKind.Array:
                    writer.BeginArray();
                    foreach (var item in items)
                    {
                        item.WriteTo(writer);
                    }
                    writer.EndArray();
                    break;
                case JsonKind.Map:
                    writer.BeginObject();
                    foreach (var member in members)
                    {
                        member.Value.WriteTo(writer.Key(member.Key));
                    }
                    writer.EndObject();
                    break;
                default:
                    writer.Literal(text);
                    break;
            }
        }

        /// <summary>It may be in quotes, which is how JSON carries 64 bits.</summary>
        private decimal Integer(decimal min, decimal max)
        {
            string digits = Kind == JsonKind.Text ? text : Expect(JsonKind.Number).text;
            bool isNumber =
                decimal.TryParse(digits, NumberStyles.Float, CultureInfo.InvariantCulture, out decimal value);
            if (!isNumber || value < min || value > max || value != decimal.Truncate(value))
            {
                throw new FormatException(
                    FormattableString.Invariant($"expected an integer from {min} to {max}, found {this}"));
            }
            return value;
        }

        private JsonValue Expect(JsonKind kind) =>
            Kind == kind || IsNull
                ? this
                : throw new FormatException($"expected JSON of the kind {kind}, found {Kind}");
    }
}
