using System;
using System.Globalization;
using System.Linq;

namespace Zoned.Tests
{
    internal static class VectorTests
    {
        [Test]
        public static void CodecsDecodeToTheSameBits()
        {
            var vectors = Repository.Vectors("codecs");
            Assert.True(vectors["values"].Items.Count > 0);
            foreach (var vector in vectors["values"].Items)
            {
                AssertSame(vector["decodes"], Decode(vector, vectors["tick"].AsInt64()), vector.ToString());
            }
        }

        [Test]
        public static void CodecsRefuseWhatTheyCannotProduce()
        {
            foreach (var vector in Repository.Vectors("codecs")["invalid"].Items)
            {
                Assert.Throws<FormatException>(() => Decode(vector, 0), vector.ToString());
            }
        }

        [Test]
        public static void FramesBuildTheSameView()
        {
            var session = Repository.Vectors("session");
            var replica = ReplicaOf(session);
            foreach (var frame in session["frames"].Items)
            {
                replica.Apply(frame["hex"].FromHex());
                AssertView(frame["view"], replica, frame["about"].AsString());
            }
        }

        [Test]
        public static void ADamagedFrameChangesNothing()
        {
            var session = Repository.Vectors("session");
            var replica = ReplicaOf(session);
            replica.Apply(session["frames"][0]["hex"].FromHex());
            foreach (var frame in session["damaged"].Items)
            {
                Assert.Throws<FormatException>(() => replica.Apply(frame["hex"].FromHex()), frame["about"].AsString());
                AssertView(session["frames"][0]["view"], replica, frame["about"].AsString());
            }
        }

        [Test]
        public static void PathsLeadToTheSamePoints()
        {
            var vectors = Repository.Vectors("paths");
            double[] coordinates = vectors["path"].Items.Select(number => number.AsDouble()).ToArray();
            foreach (var vector in vectors["cases"].Items)
            {
                var path =
                    new ObjectPath(coordinates, vector["path_mode"].AsString(), vectors["path_speed"].AsDouble());
                Assert.Near(
                    vector["at"].AsVec3(), path.PositionAt(vector["stamp_ms"].AsDouble(), vector["now_ms"].AsDouble()));
            }
        }

        private static Replica ReplicaOf(JsonValue session)
        {
            var documents = new DocumentCache();
            foreach (var document in session["documents"].Members)
            {
                documents.Add(document.Key, document.Value.ToString());
            }
            return new Replica(documents);
        }

        private static FieldValue Decode(JsonValue vector, long tick)
        {
            var codec = new Codec(vector["codec"]);
            byte[] bytes = vector["hex"].FromHex();
            var checker = new ByteReader(bytes);
            ValueDecoder.Check(ref checker, codec);
            var reader = new ByteReader(bytes);
            var slot = default(Slot);
            new ValueDecoder().Decode(ref reader, codec, tick, ref slot);
            Assert.True(checker.Remaining == 0 && reader.Remaining == 0, $"all of {vector} is read");
            return new FieldValue(codec, slot);
        }

        private static void AssertView(JsonValue view, Replica replica, string about)
        {
            Assert.Equal(view["tick"].AsInt64(), replica.Tick, about);
            Assert.Equal(view["time_ms"].AsInt64(), replica.TimeMs, about);
            Assert.Equal(view["entities"].Members.Count, replica.Entities.Count, about);
            foreach (var entity in replica.Entities.Values)
            {
                var expected = view["entities"][$"{entity.Id}"];
                var segment = entity.Segment;
                Assert.Equal(expected["archetype"].AsString(), entity.Archetype.Name, about);
                Assert.Equal(expected["start"].AsInt64(), segment.StartTick, about);
                AssertBits(expected["origin"], about, segment.Origin.X, segment.Origin.Y, segment.Origin.Z);
                AssertBits(expected["velocity"], about, segment.Velocity.X, segment.Velocity.Y, segment.Velocity.Z);
                Assert.SameSet(
                    expected["fields"].Members.Keys,
                    entity.Archetype.Fields.Select(field => field.Name).Where(name => entity[name].HasValue));
                foreach (var field in expected["fields"].Members)
                {
                    AssertSame(field.Value, entity[field.Key], $"{field.Key} after {about}");
                }
            }
        }

        private static void AssertSame(JsonValue expected, FieldValue actual, string what)
        {
            switch (actual.Codec!.Kind)
            {
                case ValueKind.Boolean:
                    Assert.Equal(expected.AsBool(), actual.AsBool(), what);
                    break;
                case ValueKind.Whole when actual.Codec.Name == "var_uint64":
                    Assert.Equal(expected.AsUInt64(), actual.AsUInt64(), what);
                    break;
                case ValueKind.Whole:
                    Assert.Equal(expected.AsInt64(), actual.AsInt64(), what);
                    break;
                case ValueKind.Real:
                    AssertBits(JsonValue.Parse($"[{expected}]"), what, actual.AsDouble());
                    break;
                case ValueKind.Vec2:
                    AssertBits(expected, what, actual.AsVec2().X, actual.AsVec2().Y);
                    break;
                case ValueKind.Vec3:
                    AssertBits(expected, what, actual.AsVec3().X, actual.AsVec3().Y, actual.AsVec3().Z);
                    break;
                case ValueKind.Quat:
                    AssertBits(
                        expected, what, actual.AsQuat().X, actual.AsQuat().Y, actual.AsQuat().Z, actual.AsQuat().W);
                    break;
                case ValueKind.Entity:
                    Assert.Equal(expected.IsNull ? null : (uint?)expected.AsUInt32(), actual.AsEntityId(), what);
                    break;
                case ValueKind.Text:
                    Assert.Equal(expected.AsString(), actual.AsString(), what);
                    break;
                case ValueKind.Bytes:
                    Assert.True(actual.AsBytes().Span.SequenceEqual(expected.FromHex()), what);
                    break;
                default:
                    Assert.Equal(expected.Items.Count, actual.Count, what);
                    for (int index = 0; index < actual.Count; index++)
                    {
                        AssertSame(expected[index], actual[index], what);
                    }
                    break;
            }
        }

        private static void AssertBits(JsonValue expected, string what, params double[] actual)
        {
            static long Bits(double value) => BitConverter.DoubleToInt64Bits(double.IsNaN(value) ? double.NaN : value);

            Assert.Equal(expected.Items.Count, actual.Length, what);
            for (int index = 0; index < actual.Length; index++)
            {
                var number = expected[index];
                double value = number.Kind == JsonKind.Text
                    ? double.Parse(number.AsString(), CultureInfo.InvariantCulture)
                    : number.AsDouble();
                Assert.Equal(Bits(value), Bits(actual[index]), what);
            }
        }
    }
}
