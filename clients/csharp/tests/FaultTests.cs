using System;
using System.Linq;

namespace Zoned.Tests
{
    /// <summary>What a server or a network does to a client. None of it may throw in the game's loop.</summary>
    internal static class FaultTests
    {
        [Test]
        public static void EachGatewayIsTriedOnceAtFirst()
        {
            var gateway = FakeGateway.Connecting("http://a:1/?key=x,y#part, HTTPS://b:2");
            gateway.IsRefusing = true;
            gateway.Drop();
            gateway.Wait(1);
            Assert.Equal(
                "ws://a:1/?key=x,y wss://b:2/", string.Join(" ", gateway.Sockets.Select(socket => socket.Url)));
            Assert.Equal("the connection to b:2 could not be made (disconnected)", $"{gateway.Client.Ending}");
        }

        [Test]
        public static void ASocketThatThrowsIsALostConnection()
        {
            var gateway = FakeGateway.Playing();
            gateway.Socket.IsBroken = true;
            gateway.Client.Steer(Intent.Direction(new GroundVector(1, 0)));
            gateway.Wait(1);
            Assert.Equal(ClientStatus.Resuming, gateway.Client.Status);
            gateway.Admit();
            gateway.Socket.IsBroken = true;
            gateway.Wait(1);
            Assert.Equal(ClientStatus.Resuming, gateway.Client.Status);
        }

        [Test]
        public static void TheServersLastWordsAreReadBeforeItsClose()
        {
            var gateway = FakeGateway.Playing();
            gateway.Socket.State = SocketState.Closed;
            gateway.Say("{\"closed\": {\"reason\": \"kicked\", \"message\": \"Be nice\"}}");
            Assert.Equal("Be nice (kicked)", $"{gateway.Client.Ending}");
        }

        [Test]
        public static void ADamagedMessageEndsTheSessionAndItsRequests()
        {
            string[] messages =
            {
                "",
                "[]",
                "{\"event\": 3}",
                "{\"game\": {\"payload\": \"!\"}}",
                "{\"items\": {\"changed\": [{}]}}",
                "{\"reply\": {\"number\": 1, \"reset\": 2}}",
            };
            foreach (string message in messages)
            {
                var gateway = FakeGateway.Playing();
                var opening = gateway.Client.InteractAsync("chest");
                gateway.Say(message);
                Assert.Equal(ZonedError.ProtocolError, gateway.Client.Ending?.Reason, message);
                Assert.True(opening.IsCompleted && opening.Result.Error!.Reason == ZonedError.OutcomeUnknown, message);
            }
        }

        [Test]
        public static void ADamagedDocumentIsNamedAndForgotten()
        {
            var gateway = FakeGateway.Connecting();
            gateway.Accept();
            gateway.SendDocument("schema", TestFrame.Schema.Replace("\"f32\"}}", "\"bool\"}}"));
            gateway.SendDocument("content", TestFrame.Content);
            gateway.Send(TestFrame.Reset());
            Assert.Contains("the document schema is damaged: the player field radius", gateway.Client.Ending?.Message);
            Assert.Equal("content", gateway.Options.Documents.Hashes.Single());
        }

        [Test]
        public static void NoMutatedFrameThrows()
        {
            var random = new Random(1);
            byte[][] frames =
            {
                TestFrame.Reset().EnterObject(1, "chest", properties: "{\"a\": 1}").EnterWolf(2, 5, 5).ToArray(),
                TestFrame.Next().EnterObject(1, "chest").EnterWolf(2, 5, 5).Turn(0, 9, 9, 60).Hurt(2, 3)
                    .SetState(1, "open").Own(0, 1).Varints(1, 5, 7).ToArray(),
            };
            int refused = 0;
            const int Rounds = 1500;
            for (int round = 0; round < Rounds; round++)
            {
                var gateway = FakeGateway.Playing();
                var client = gateway.Client;
                client.Steer(Intent.Direction(new GroundVector(1, 1)));
                byte[] frame = (byte[])frames[round % 2].Clone();
                frame[random.Next(frame.Length)] = (byte)random.Next(256);
                gateway.Send(round % 5 == 0 ? frame.AsSpan(0, random.Next(frame.Length)).ToArray() : frame);
                gateway.NowMs += 300;
                client.Poll();
                _ = client.Entities.Sum(
                    entity => client.DrawnPosition(entity).X) + client.Objects.Sum(client.DistanceTo);
                Assert.True(client.Ending is null or { Reason: ZonedError.ProtocolError });
                refused += client.Ending == null ? 0 : 1;
            }
            Assert.True(refused is > 0 and < Rounds, "some mutations are damage, and some are not");
        }
    }
}
