using System;

namespace Zoned
{
    /// <summary>
    /// One socket, with the acknowledgements and pings that keep it alive. It throws nothing that the socket throws.
    /// </summary>
    internal sealed class Connection
    {
        private const double AckEveryMs = 200;
        private const double PingEveryMs = 2000;
        private const double SilenceMs = 10_000;
        private const double CloseTimeoutMs = 2000;

        /// <summary>After the app was suspended, a connection has this long to show that it is alive.</summary>
        private const double WakeGraceMs = 3000;

        private readonly JsonWriter json = new();
        private readonly Traffic traffic;
        private ISocket? socket;
        private double heardAtMs;
        private double ackedAtMs = double.NegativeInfinity;
        private double pingedAtMs = double.NegativeInfinity;
        private double closeByMs = double.PositiveInfinity;
        private uint pingNumber;
        private bool isPingTimed;

        public Connection(Func<Uri, ISocket> openSocket, Uri url, Traffic traffic, double nowMs)
        {
            this.traffic = traffic;
            Url = url;
            heardAtMs = nowMs;
            try
            {
                socket = openSocket(url);
            }
            catch (Exception error)
            {
                Lose(error.Message);
            }
        }

        public Uri Url { get; }

        /// <summary>Whether the hello has gone out.</summary>
        public bool HasGreeted { get; private set; }

        /// <summary>Why the connection is of no more use, once that is so.</summary>
        public ZonedError? Loss { get; private set; }

        public bool IsReleased => socket == null;

        /// <summary>The latest tick applied, until it has been acknowledged.</summary>
        public long? TickToAck { get; set; }

        public void Send(JsonWriter message)
        {
            try
            {
                var utf8 = message.ToUtf8();
                socket?.Send(utf8);
                traffic.SentBytes += utf8.Length;
            }
            catch (Exception error)
            {
                Lose(error.Message);
            }
        }

        /// <summary>Sends the hello once the socket has opened.</summary>
        public void Greet(Credential credential, string login, DocumentCache documents)
        {
            if (!HasGreeted && socket?.State == SocketState.Open)
            {
                HasGreeted = true;
                Send(json.Hello(credential, login, documents));
            }
        }

        public bool TryReceive(double nowMs, out ReadOnlySpan<byte> message, out bool isText)
        {
            message = default;
            isText = false;
            try
            {
                // The state is read first, so that no message can slip in between and be lost.
                bool isClosed = socket?.State == SocketState.Closed;
                if (socket != null && socket.TryReceive(out message, out isText))
                {
                    heardAtMs = nowMs;
                    traffic.ReceivedBytes += message.Length;
                    return true;
                }
                if (isClosed)
                {
                    Lose(socket!.Fault);
                }
            }
            catch (Exception error)
            {
                Lose(error.Message);
            }
            return false;
        }

        /// <summary>The round trip that a pong shows, if it answers the last ping.</summary>
        public double? TimePong(uint number, double nowMs) =>
            isPingTimed && number == pingNumber ? nowMs - pingedAtMs : (double?)null;

        /// <summary>A pong that has lain unread would measure the game's hitch, and not the network.</summary>
        public void NoteHitch() => isPingTimed = false;

        public void NoteWaking(double nowMs) => heardAtMs = Math.Max(heardAtMs, nowMs + WakeGraceMs - SilenceMs);

        public void KeepAlive(double nowMs)
        {
            if (nowMs >= heardAtMs + SilenceMs)
            {
                Lose("the gateway has been silent for 10 seconds");
            }
            if (!HasGreeted || socket == null)
            {
                return;
            }
            if (TickToAck is { } tick && nowMs >= ackedAtMs + AckEveryMs)
            {
                TickToAck = null;
                ackedAtMs = nowMs;
                Send(json.Ack(tick));
            }
            if (nowMs >= pingedAtMs + PingEveryMs)
            {
                pingedAtMs = nowMs;
                isPingTimed = true;
                Send(json.Ping(++pingNumber));
            }
        }

        /// <summary>
        /// Begins to close. <see cref="PollClosing"/> releases the socket when the gateway has confirmed it.
        /// </summary>
        public void Close(double nowMs)
        {
            closeByMs = nowMs + CloseTimeoutMs;
            socket?.Close();
        }

        public void PollClosing(double nowMs)
        {
            if (nowMs >= closeByMs || socket?.State == SocketState.Closed)
            {
                Release();
            }
        }

        public void Release()
        {
            var released = socket;
            socket = null;
            released?.Close();
            released?.Dispose();
        }

        private void Lose(string cause)
        {
            // The rest of a URL may hold a secret.
            string what = $"the connection to {Url.Authority} {(HasGreeted ? "was lost" : "could not be made")}";
            Loss ??= new ZonedError(ZonedError.Disconnected, cause.Length > 0 ? $"{what}: {cause}" : what);
            Release();
        }
    }

    /// <summary>The bytes of all messages so far, without WebSocket's own framing.</summary>
    public sealed class Traffic
    {
        internal Traffic()
        {
        }

        public long ReceivedBytes { get; internal set; }

        public long SentBytes { get; internal set; }
    }
}
