using System;
using System.Collections.Generic;

namespace Zoned.Tests
{
    internal static class EntityTests
    {
        private static readonly FieldKey Hp = new("hp");
        private static readonly FieldKey Trail = new("trail");

        [Test]
        public static void FieldsAreReadByNameOrByKey()
        {
            var gateway = FakeGateway.Playing();
            gateway.Send(TestFrame.Next().EnterWolf(1, 20, 20).EnterPlayer(2, "bob", "Sir Bob", 5, 5));
            var client = gateway.Client;
            var wolf = client.Entities.Find(1)!;
            Assert.Equal(30, wolf[Hp].AsInt32());
            Assert.True(!client.Avatar![Hp].HasValue && wolf[Hp].HasValue, "a key serves any archetype");
            Assert.Equal("angry", wolf["mood"].AsEnumName());
            Assert.Equal("(0.5, 1) (1.5, 15)", string.Join(" ", wolf[Trail].AsList(item => item.AsVec2()).ToArray()));
            Assert.Equal("Sir Bob and ann", $"{client.FindPlayer("bob")!.DisplayName} and {client.Avatar.DisplayName}");
            Assert.Contains("u8", Assert.Throws<InvalidCastException>(() => wolf[Hp].AsString()).Message);
        }

        [Test]
        public static void OwnerFieldsComeAndGo()
        {
            var gateway = FakeGateway.Playing();
            gateway.Send(TestFrame.Next().EnterWolf(1, 20, 20).Own(1, 1).Varints(7));
            var wolf = gateway.Client.Entities.Find(1)!;
            Assert.True(wolf.IsOwned && wolf["loyalty"].AsInt32() == 7);
            gateway.Send(TestFrame.Next().Own(1, 0));
            Assert.True(!wolf.IsOwned && !wolf["loyalty"].HasValue && wolf["loyalty"].AsInt32() == 0);
        }

        [Test]
        public static void AFrameReportsEachEntityOnce()
        {
            var gateway = FakeGateway.Playing();
            var log = new List<string>();
            gateway.Client.EntityEntered += entity => log.Add($"entered {entity}");
            gateway.Client.EntityUpdated += entity => log.Add($"updated {entity}");
            gateway.Client.EntityLeft += entity => log.Add($"left {entity}");

            gateway.Send(TestFrame.Next().EnterWolf(1, 20, 20).Hurt(1, 9).EnterWolf(2, 20, 20).Leave(2));
            Assert.Logged(log, "entered wolf 1");
            gateway.Send(TestFrame.Next().Hurt(1, 8).Own(1, 1).Varints(7));
            Assert.Logged(log, "updated wolf 1");

            var wolf = gateway.Client.Entities.Find(1)!;
            gateway.Send(TestFrame.Next().Hurt(1, 5).Leave(1).EnterPlayer(1, "bob", "", 5, 5));
            Assert.Logged(log, "left wolf 1", "entered player 1");
            Assert.True(!wolf.IsInView && wolf[Hp].AsInt32() == 5, "an entity that has left keeps its values");
        }

        [Test]
        public static void ACorrectionComesWithItsTag()
        {
            var gateway = FakeGateway.Playing();
            var log = new List<string>();
            gateway.Client.Corrected += correction => log.Add($"{correction.Position} {correction.Tag}");
            gateway.Send(TestFrame.Next().Turn(0, 3, 4, 0).Own(0, 0b100).Varints(5).Text("knockback"));
            gateway.Send(TestFrame.Next().Own(0, 1).Varints(6));
            Assert.Logged(log, "(3, 0, 4) knockback");
        }

        [Test]
        public static void ASolidObjectStopsThePredictedAvatarUntilItOpens()
        {
            var gateway = FakeGateway.Playing();
            gateway.Send(TestFrame.Next().EnterObject(1, "chest"));
            gateway.Client.Steer(Intent.Direction(new GroundVector(1, 0)));
            gateway.Wait(1000);
            Assert.Near(new Vec3(11, 0, 10), gateway.Client.PredictedPosition, 0.01);
            Assert.Near(0.5, gateway.Client.DistanceTo(gateway.Client.Objects.Find("chest")!), 0.01);
            gateway.Send(TestFrame.Next().SetState(1, "open"));
            Assert.True(gateway.Client.PredictedPosition.X > 13);
        }

        [Test]
        public static void EachShapeKnowsHowFarAPointIs()
        {
            static void Check(string shape, double x, double z, double distance, double awayX, double awayZ)
            {
                var found = Shape.Parse(JsonValue.Parse(shape.Replace('\'', '"'))).SeparationOf(new GroundVector(x, z));
                Assert.Near(new Vec3(awayX, distance, awayZ), new Vec3(found.Away.X, found.Distance, found.Away.Z));
            }

            Check("{'type': 'circle', 'centre': [1, 1], 'radius': 2}", 4, 5, 3, 0.6, 0.8);
            Check("{'type': 'box', 'min': [0, 0], 'max': [2, 4]}", 5, 8, 5, 0.6, 0.8);
            Check("{'type': 'box', 'min': [0, 0], 'max': [2, 4]}", 0.25, 2, -0.25, -1, 0);
            Check("{'type': 'rotated_box', 'centre': [0, 0], 'half': [1, 2], 'axis': [0.6, 0.8]}", -4, 3, 3, -0.8, 0.6);
            Check("{'type': 'triangle', 'corners': [[0, 0], [4, 0], [0, 4]]}", -3, -4, 5, -0.6, -0.8);
            Check("{'type': 'triangle', 'corners': [[0, 0], [4, 0], [0, 4]]}", 1, 0.5, -0.5, 0, -1);
            Check("{'type': 'triangle', 'corners': [[0, 0], [0, 4], [4, 0]]}", 1, 0.5, -0.5, 0, -1);
        }

        /// <summary>
        /// In a steady frame things move and fields change, but nothing comes into view and no text is new.
        /// </summary>
        [Test]
        public static void ASteadyFrameAllocatesNothing()
        {
            const int Frames = 400;
            const uint Wolves = 50;
            var gateway = FakeGateway.Playing();
            var client = gateway.Client;
            var first = TestFrame.Next().EnterObject(Wolves + 1, "chest");
            for (uint id = 1; id <= Wolves; id++)
            {
                first.EnterWolf(id, (int)id, 30);
            }
            gateway.Send(first);

            var frames = new byte[2 * Frames][];
            var pongs = new byte[2 * Frames][];
            for (int index = 0; index < frames.Length; index++)
            {
                uint id = 1 + ((uint)index % Wolves);
                frames[index] = TestFrame.Next().Turn(id, (int)id, 30, index % 9).Hurt(id, index % 100)
                    .SetSecondGroup(Wolves + 1, index % 100).Own(0, 1).Varints(index).ToArray();
                pongs[index] = System.Text.Encoding.UTF8.GetBytes($"{{\"pong\":{{\"number\":{1 + (index / 40)}}}}}");
            }

            double sum = 0;
            client.EntityUpdated += entity => sum += entity[Hp].AsDouble();
            gateway.Socket.IsCounting = true;
            long allocated = 0;
            for (int index = 0; index < frames.Length; index++)
            {
                // The first half lets the buffers grow.
                allocated = index == Frames ? GC.GetAllocatedBytesForCurrentThread() : allocated;
                gateway.NowMs += 50;
                gateway.Socket.Deliver(pongs[index], isText: true);
                gateway.Send(frames[index]);
                client.Steer(Intent.Direction(new GroundVector(Math.Sin(index), Math.Cos(index))));
                foreach (var entity in client.Entities)
                {
                    sum += client.DrawnPosition(entity).X + entity["title"].AsString().Length;
                    foreach (var point in entity[Trail].AsList(item => item.AsVec2()))
                    {
                        sum += point.Y;
                    }
                }
                sum += client.DistanceTo(
                    client.Objects.Find("chest")!) + client.Inventory["gold"] + client.Binding.Bound;
            }
            Assert.Equal(0, GC.GetAllocatedBytesForCurrentThread() - allocated, "the allocated bytes");
            Assert.True(
                client.Status == ClientStatus.Playing && client.RoundTripMs != null
                    && gateway.Socket.SentCount > frames.Length && sum > 0);
            Assert.True(
                new byte[64].Clone() != null && GC.GetAllocatedBytesForCurrentThread() > allocated,
                "the counter counts");
        }
    }
}
