using System;
using System.IO;
using System.Linq;

namespace Zoned.Tests
{
    /// <summary>The checkout's files. The tests run in its root.</summary>
    internal static class Repository
    {
        public static JsonValue Vectors(string name) => JsonValue.Parse(File.ReadAllText($"vectors/{name}.json"));

        public static byte[] FromHex(this JsonValue json)
        {
            string hex = json.AsString();
            return Enumerable.Range(0, hex.Length / 2).Select(index => Convert.ToByte(hex.Substring(2 * index, 2), 16))
                .ToArray();
        }

        public static Vec3 AsVec3(this JsonValue json) =>
            new(json[0].AsDouble(), json[1].AsDouble(), json[2].AsDouble());
    }
}
