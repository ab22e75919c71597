using System;

namespace Zoned
{
    /// <summary>One login, through any number of connections.</summary>
    internal sealed class Session
    {
        /// <summary>A longer gap between polls spoils the timing of a ping.</summary>
        private const double HitchMs = 500;

        /// <summary>A longer gap between polls means that the app was suspended.</summary>
        private const double SuspensionMs = 5000;

        private readonly Gateways gateways;
        private readonly DocumentCache documents;
        private readonly Func<Uri, ISocket> openSocket;
        private readonly Func<double> clock;
        private readonly Dispatcher dispatcher;
        private readonly Signals signals;
        private Connection? connection;
        private double? connectAtMs;
        private string login = "";

        public Session(string url, Credential credential, ClientOptions options, Dispatcher dispatcher, Signals signals)
        {
            this.dispatcher = dispatcher;
            this.signals = signals;
            gateways = new Gateways(url, options);
            documents = options.Documents;
            openSocket = options.OpenSocket;
            clock = options.Clock;
            Credential = credential;
            Inbox = new Inbox(documents, dispatcher, signals);
            Outbox = new Outbox(Inbox.View, clock);
        }

        public Inbox Inbox { get; }

        public Outbox Outbox { get; }

        public Traffic Traffic { get; } = new();

        /// <summary>What the next hello shows.</summary>
        public Credential Credential { get; set; }

        public string Player { get; private set; } = "";

        public ClientStatus Status { get; private set; }

        public ZonedError? Ending { get; private set; }

        /// <summary>The local time of the last poll, at which all positions are drawn.</summary>
        public double NowMs { get; private set; }

        public bool IsClosed => connection?.IsReleased ?? true;

        public void Start()
        {
            if (Status == ClientStatus.Connecting && connection == null && connectAtMs == null)
            {
                NowMs = clock();
                Connect();
            }
        }

        public void Poll()
        {
            AdvanceClock();
            if (Ending != null)
            {
                connection?.PollClosing(NowMs);
                return;
            }
            if (NowMs >= connectAtMs)
            {
                Connect();
            }
            if (connection != null)
            {
                Serve(connection);
            }
            if (Ending == null)
            {
                Outbox.Poll();
                Inbox.Poll(NowMs);
            }
        }

        public void Leave()
        {
            if (Ending == null)
            {
                Outbox.FlushSteer();
                End(new ZonedError(ZonedError.Left, "the player has left"));
                connection?.Close(clock());
            }
        }

        public void ReleaseSocket() => connection?.Release();

        private void AdvanceClock()
        {
            double lastMs = NowMs;
            NowMs = clock();
            if (NowMs - lastMs > HitchMs)
            {
                connection?.NoteHitch();
            }
            if (NowMs - lastMs <= SuspensionMs || Ending != null)
            {
                return;
            }
            gateways.NoteSuspension(NowMs - lastMs);
            connection?.NoteWaking(NowMs);
            if (connection?.HasGreeted == false)
            {
                // The gateway may have tired of waiting for the hello, and would call that a bad message.
                connection.Release();
                Connect();
            }
        }

        private void Connect()
        {
            connectAtMs = null;
            connection = new Connection(openSocket, gateways.Current, Traffic, NowMs);
        }

        private void Serve(Connection served)
        {
            served.Greet(Credential, login, documents);
            while (Ending == null && served.TryReceive(NowMs, out var message, out bool isText))
            {
                var error = Take(served, message, isText);
                if (error != null)
                {
                    Lose(error);
                    return;
                }
                dispatcher.Drain();
                // A callback may take long, as when it loads a scene.
                AdvanceClock();
            }
            if (Ending == null)
            {
                served.KeepAlive(NowMs);
                if (served.Loss != null)
                {
                    Lose(served.Loss);
                }
            }
        }

        /// <summary>Returns why the connection must close, if it must. None of the game's code runs in here.</summary>
        private ZonedError? Take(Connection from, ReadOnlySpan<byte> message, bool isText)
        {
            try
            {
                if (!isText)
                {
                    TakeFrame(from, message);
                }
                else if (Messages.TryReadPong(message, out uint number))
                {
                    TakePong(from, number);
                }
                else
                {
                    return TakeJson(from, JsonValue.Parse(message.IsEmpty ? "" : ByteReader.Utf8.GetString(message)));
                }
                return null;
            }
            catch (Exception error)
            {
                return new ZonedError(ZonedError.ProtocolError, $"the server broke the protocol: {error.Message}");
            }
        }

        private ZonedError? TakeJson(Connection from, JsonValue message)
        {
            if (message["closed"] is { IsNull: false } closed)
            {
                return new ZonedError(
                    closed["reason"].AsString(), closed["message"].AsString("the server closed the session"));
            }
            if (message["welcome"] is { IsNull: false } welcome)
            {
                login = welcome["login"].AsString();
                Player = welcome["player"].AsString();
            }
            else if (message["document"] is { IsNull: false } document)
            {
                documents.Add(document["hash"].AsString(), document["json"].AsString());
            }
            else if (message["patch"] is { IsNull: false } patch)
            {
                Inbox.View.ApplyPatch(Convert.FromBase64String(patch.AsString()), NowMs);
                Inbox.AnnounceChanges(NowMs);
            }
            else if (message["reply"] is { IsNull: false } reply)
            {
                Outbox.Answer(reply);
            }
            else if (message["pong"] is { IsNull: false } pong)
            {
                TakePong(from, pong["number"].AsUInt32());
            }
            else if (!message["paused"].IsNull && Status == ClientStatus.Playing)
            {
                Stop(ClientStatus.Paused);
            }
            else
            {
                Inbox.Take(message);
            }
            return null;
        }

        private void TakePong(Connection from, uint number)
        {
            if (from.TimePong(number, NowMs) is { } roundTripMs)
            {
                Inbox.View.NoteRoundTrip(roundTripMs, NowMs);
            }
        }

        private void TakeFrame(Connection from, ReadOnlySpan<byte> frame)
        {
            var replica = Inbox.View.Replica;
            Inbox.View.Apply(frame, NowMs);
            Outbox.NoteFrame();
            if (replica.WasReset)
            {
                Outbox.Open(from, isNewConnection: Status == ClientStatus.Resuming);
                SetStatus(ClientStatus.Playing);
            }
            if (Status == ClientStatus.Playing)
            {
                from.TickToAck = replica.Tick;
            }
            Inbox.AnnounceFrame(NowMs);
        }

        private void Lose(ZonedError error)
        {
            connection?.Release();
            connection = null;
            connectAtMs = gateways.NextAttemptMs(error, Status, NowMs);
            if (connectAtMs == null)
            {
                End(error);
            }
            else if (Status != ClientStatus.Connecting)
            {
                Stop(ClientStatus.Resuming);
            }
        }

        private void End(ZonedError ending)
        {
            Ending = ending;
            Stop(ClientStatus.Ended);
            Outbox.End(ending);
        }

        private void Stop(ClientStatus status)
        {
            Inbox.View.Pause(NowMs);
            Outbox.Hold();
            if (connection != null)
            {
                connection.TickToAck = null;
            }
            SetStatus(status);
        }

        private void SetStatus(ClientStatus status)
        {
            if (Status != status)
            {
                Status = status;
                signals.StatusChanged.Post(status);
            }
        }
    }
}
