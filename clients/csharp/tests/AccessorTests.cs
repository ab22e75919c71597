using System.Linq;
using Zoned.Fields;

namespace Zoned.Tests
{
    /// <summary>The accessors that <c>zoned schemas</c> writes, against a real server.</summary>
    internal static class AccessorTests
    {
        [Test]
        public static void TheyReadAFieldOfEveryType()
        {
            using var server = new Server("demo", "menagerie");
            var ann = server.Join("ann");
            CaveBeastFields beast = default;
            server.PollUntil(() => ann.Entities.Any(entity => CaveBeastFields.TryGet(entity, out beast)));

            Assert.Equal((true, -3, uint.MaxValue, 0L), (beast.IsTame, beast.Class, beast.Range, beast.Born));
            Assert.Equal((-(1L << 60), (1UL << 60) + 1, 1.5f), (beast.Debt, beast.Xp, beast.Value2ndWind));
            Assert.Equal("(1, -2) (0, 1, 0) (0, 0, 0, 1)", $"{beast.Lean} {beast.Gaze} {beast.Tilt}");
            Assert.Equal(((uint?)7, "Zoë", 0), (beast.EntityValue, beast.NickName, beast.Secret));
            Assert.Equal("1 2", string.Join(" ", beast.Brand.ToArray()));
            Assert.Equal(CaveBeastMood.VeryAngry, beast.Mood);
            Assert.Equal("VeryAngry Calm", string.Join(" ", beast.Past.ToArray()));
            Assert.Equal("(1, 0)", string.Join(" ", beast.Trail.ToArray()));
            Assert.Equal((true, 40), (PlayerFields.TryGet(ann.Avatar!, out var own), own.Mana));
        }
    }
}
