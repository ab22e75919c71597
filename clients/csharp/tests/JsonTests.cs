using System;
using System.Globalization;

namespace Zoned.Tests
{
    internal static class JsonTests
    {
        [Test]
        public static void ANumberIsTheNearestDouble()
        {
            static void Check(string text, long bits) =>
                Assert.Equal(bits, BitConverter.DoubleToInt64Bits(JsonValue.Parse(text).AsDouble()), text);

            // Mono's own parser gets the first three wrong.
            Check("0.005192", 4572635990605601693);
            Check("82.02881", 4635472681282958094);
            Check("0.00519200000000000000", 4572635990605601693);
            Check("9007199254740993", 0x4340000000000000);
            Check("9007199254740995", 0x4340000000000002);
            Check("-0.0", long.MinValue);
            Check("5e-324", 1);
            Check("1.7976931348623157E+308", 0x7fefffffffffffff);
            Check("1e99999999999", 0x7ff0000000000000);
            Check("1e-99999999999", 0);

            var random = new Random(1);
            for (int round = 0; round < 2000; round++)
            {
                long bits = ((long)random.Next(0x7ff00000) << 32) | (uint)random.Next();
                Check(BitConverter.Int64BitsToDouble(bits).ToString("G17", CultureInfo.InvariantCulture), bits);
            }
        }

        [Test]
        public static void ValuesAreReadByKeyAndIndex()
        {
            var json = JsonValue.Parse(
                " {\"a\": [1e2, \"18446744073709551615\", true], \"\\u00e9\\n\": \"\\ud83d\\ude00 \\\"\\\\\"} ");
            Assert.Equal(100, json["a"][0].AsInt32());
            Assert.Equal(ulong.MaxValue, json["a"][1].AsUInt64());
            Assert.True(json["a"][2].AsBool());
            Assert.Equal(7, json["none"]["deeper"][3].AsInt32(7));
            Assert.Equal("\U0001F600 \"\\", JsonValue.Parse(json.ToString())["\u00e9\n"].AsString());
            Assert.Throws<FormatException>(() => json["a"].AsString());
            Assert.Throws<FormatException>(() => json["a"][1].AsInt64());
            Assert.Throws<FormatException>(() => JsonValue.Parse("1.5").AsInt32());
        }

        [Test]
        public static void WhatIsNotJsonIsRefused()
        {
            string[] texts =
            {
                "", "{", "[1,]", "{\"a\" 1}", "\"a", "\"\\x\"", "\"\\u12\"", "01", "1.", "-", "nul", "1 2",
                new('[', 100_000),
            };
            foreach (string text in texts)
            {
                Assert.Throws<FormatException>(() => JsonValue.Parse(text), text);
            }
        }
    }
}
