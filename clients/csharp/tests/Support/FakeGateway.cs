using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace Zoned.Tests
{
    /// <summary>The other end of a client's sockets, in virtual time.</summary>
    internal sealed class FakeGateway
    {
        public FakeGateway()
        {
            Options = new ClientOptions { Clock = () => NowMs, OpenSocket = Open, Random = new Random(1) };
            Poll = () => Client.Poll();
        }

        public ClientOptions Options { get; }

        public ZonedClient Client { get; set; } = null!;

        /// <summary>Runs a frame of the game.</summary>
        public Action Poll { get; set; }

        public double NowMs { get; set; } = 1000;

        public List<FakeSocket> Sockets { get; } = new();

        public FakeSocket Socket => Sockets[^1];

        /// <summary>While this is set, each new connection fails at once.</summary>
        public bool IsRefusing { get; set; }

        /// <summary>A gateway whose client has begun to connect.</summary>
        public static FakeGateway Connecting(string url = "ws://gateway")
        {
            var gateway = new FakeGateway();
            gateway.Client = new ZonedClient(url, Credential.Name("ann"), gateway.Options);
            _ = gateway.Client.ConnectAsync();
            return gateway;
        }

        /// <summary>A gateway whose client is in the zone of <see cref="TestFrame"/>.</summary>
        public static FakeGateway Playing()
        {
            var gateway = Connecting();
            gateway.Admit();
            return gateway;
        }

        public void Admit()
        {
            Accept();
            Say("{\"welcome\": {\"player\": \"ann\", \"login\": \"first\"}}");
            SendDocument("schema", TestFrame.Schema);
            SendDocument("content", TestFrame.Content);
            Send(TestFrame.Reset());
        }

        public void Wait(int milliseconds)
        {
            for (int passed = 0; passed < milliseconds; passed++)
            {
                NowMs++;
                Poll();
            }
        }

        /// <summary>Waits for a new connection, and opens it.</summary>
        public void Accept()
        {
            for (int waited = 0; Socket.State != SocketState.Opening || Socket.IsDisposed; waited++)
            {
                Assert.True(waited < 3000, "the client connects within 3 seconds");
                Wait(1);
            }
            Socket.State = SocketState.Open;
            Poll();
        }

        public void Drop()
        {
            Socket.State = SocketState.Closed;
            Poll();
        }

        public void Say(string json)
        {
            Socket.Deliver(Encoding.UTF8.GetBytes(json), isText: true);
            Poll();
        }

        public void SendDocument(string hash, string json)
        {
            var message = new JsonWriter().BeginObject().Key("document").BeginObject();
            Say(message.Key("hash").Value(hash).Key("json").Value(json).EndObject().EndObject().ToString());
        }

        public void Send(byte[] frame)
        {
            Socket.Deliver(frame, isText: false);
            Poll();
        }

        public void Send(TestFrame frame) => Send(frame.ToArray());

        /// <summary>The messages of one kind on the latest connection.</summary>
        public List<JsonValue> Sent(string kind) =>
            Socket.Sent.Select(message => message[kind]).Where(body => !body.IsNull).ToList();

        private FakeSocket Open(Uri url)
        {
            Sockets.Add(new FakeSocket(url) { State = IsRefusing ? SocketState.Closed : SocketState.Opening });
            return Socket;
        }
    }
}
