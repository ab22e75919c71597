using System;
using System.Collections.Generic;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Zoned
{
    /// <summary>
    /// A player's session with a gateway, and what the player sees. Use it from one thread, and call
    /// <see cref="Poll"/> there in every frame: nothing changes, is raised or completes between polls.
    /// </summary>
    public sealed partial class ZonedClient : IDisposable
    {
        private static readonly ZonedError PayloadTooLarge =
            new("payload_too_large", $"a payload has at most {Messages.MaxPayloadBytes} bytes");

        private readonly Dispatcher dispatcher = new();
        private readonly Waiters waiters = new();
        private readonly Action testWaiters;
        private readonly Signals signals;
        private readonly Session session;
        private readonly ZoneView view;

        /// <summary>
        /// The URL is the gateway's play port, as <c>ws://</c>, <c>wss://</c>, <c>http://</c> or
        /// <c>https://</c>. It may list several with commas between. When one is lost, the next is tried.
        /// </summary>
        public ZonedClient(string url, Credential credential, ClientOptions? options = null)
        {
            _ = credential ?? throw new ArgumentNullException(nameof(credential));
            signals = new Signals(dispatcher);
            session = new Session(url, credential, options ?? new ClientOptions(), dispatcher, signals);
            view = session.Inbox.View;
            testWaiters = waiters.Test;
            Entities = new ValueCollection<uint, Entity>(view.Replica.Entities);
            Objects = new ValueCollection<string, LevelObject>(view.Objects.Bound);
            Items = new ValueCollection<string, Item>(session.Inbox.Items.ById);
        }

        public ClientStatus Status => session.Status;

        /// <summary>Why the session has ended, if it has.</summary>
        public ZonedError? Ending => session.Ending;

        /// <summary>Who the gateway has logged in, or empty before that.</summary>
        public string Player => session.Player;

        /// <summary>Null until the player is in a zone.</summary>
        public Zone? Zone => view.Replica.Zone;

        /// <summary>
        /// The player's own entity. It is null until the player is in a zone, and new after each
        /// <see cref="ZoneEntered"/>.
        /// </summary>
        public Entity? Avatar => view.Replica.Avatar;

        /// <summary>The tick of the last frame.</summary>
        public long Tick => view.Replica.Tick;

        /// <summary>All that is in view, by id.</summary>
        public ValueCollection<uint, Entity> Entities { get; }

        /// <summary>The level objects that are in view and present, by placement id.</summary>
        public ValueCollection<string, LevelObject> Objects { get; }

        public BindingStatus Binding => view.Objects.Status;

        /// <summary>How many of each counted item the player has.</summary>
        public IReadOnlyDictionary<string, ulong> Inventory => session.Inbox.Inventory;

        /// <summary>The player's unique items, by id. They are kept through pauses and from zone to zone.</summary>
        public ValueCollection<string, Item> Items { get; }

        /// <summary>Each zone sends all the items, a few in a tick. This is false until it has finished.</summary>
        public bool HasAllItems => session.Inbox.Items.IsComplete;

        /// <summary>The server's clock at the last poll, in Unix milliseconds, or 0 before the first frame.</summary>
        public double NowMs => view.Clock.ServerMs(session.NowMs);

        /// <summary>The least of the last few round trips, once a ping has been answered.</summary>
        public double? RoundTripMs => view.Clock.RoundTripMs;

        public Traffic Traffic => session.Traffic;

        /// <summary>Where to draw the player: predicted from the steers still on their way, and smoothed.</summary>
        public Vec3 PredictedPosition => Avatar == null ? default : DrawnPosition(Avatar);

        private string ZoneName => Zone?.Name ?? "";

        /// <summary>
        /// Logs in, and completes once the player is in a zone. Add handlers first. Cancelling it ends the session.
        /// </summary>
        public Task<Result> ConnectAsync(CancellationToken cancellation = default)
        {
            if (!cancellation.IsCancellationRequested)
            {
                session.Start();
            }
            return waiters.Add(() => OutcomeOfWait(Zone != null), cancellation, session.Leave);
        }

        /// <summary>
        /// Takes in what has arrived, raises events, completes tasks, and keeps the connection alive.
        /// </summary>
        /// <exception cref="InvalidOperationException">It was called from a callback or a continuation.</exception>
        public void Poll()
        {
            if (dispatcher.IsDraining)
            {
                throw new InvalidOperationException(
                    "Poll was called from one of its own callbacks, or after awaiting one of the client's tasks");
            }
            dispatcher.Drain();
            session.Poll();
            Dispatch();
        }

        /// <summary>
        /// Completes once the player is in a zone and the condition holds, or when the session ends.
        /// Each poll tests the condition.
        /// </summary>
        public Task<Result> WaitUntilAsync(Func<bool> condition, CancellationToken cancellation = default) =>
            waiters.Add(() => OutcomeOfWait(Status == ClientStatus.Playing && condition()), cancellation);

        /// <summary>
        /// Sets the token to resume with. A session outlives its token, but cannot resume on an expired one.
        /// </summary>
        public void RenewToken(string token) => session.Credential = Credential.Token(token);

        /// <summary>Ends the session, and waits for up to two seconds for the gateway to confirm it.</summary>
        public Task LeaveAsync(CancellationToken cancellation = default)
        {
            session.Leave();
            return waiters.Add(() => session.IsClosed ? Result.Ok : null, cancellation);
        }

        /// <summary>
        /// Ends the session without waiting. No poll need follow, so it raises the last events and completes all tasks.
        /// </summary>
        public void Dispose()
        {
            session.Leave();
            session.ReleaseSocket();
            Dispatch();
        }

        /// <summary>Where to draw an entity: predicted, extrapolated and smoothed, or along its path.</summary>
        public Vec3 DrawnPosition(Entity entity) => view.Drawn(entity, session.NowMs);

        /// <summary>Where the server has an entity, extrapolated from the last frame and not smoothed.</summary>
        public Vec3 ServerPosition(Entity entity) => view.Extrapolated(entity, session.NowMs);

        /// <summary>The player of this name, if they are in view.</summary>
        public Entity? FindPlayer(string name)
        {
            foreach (var entity in Entities)
            {
                if (entity.Archetype.IsPlayer && entity.Name == name)
                {
                    return entity;
                }
            }
            return null;
        }

        /// <summary>The bound object that an entity stands for, or null.</summary>
        public LevelObject? FindObject(Entity entity) => view.Objects.Of(entity);

        /// <inheritdoc cref="FindObject(Entity)"/>
        public LevelObject? FindObject(uint entityId) =>
            Entities.Find(entityId) is { } entity ? FindObject(entity) : null;

        /// <summary>From the player's centre to an object's footprint, to compare with its reach.</summary>
        public double DistanceTo(LevelObject levelObject) => view.DistanceTo(levelObject, session.NowMs);

        /// <summary>
        /// Tells a binder of the objects that are bound already, at the next poll, and of all changes from now on.
        /// </summary>
        public void AddBinder(ILevelObjectBinder binder) =>
            session.Inbox.Binders.Add(binder ?? throw new ArgumentNullException(nameof(binder)));

        /// <summary>The binder gets no more calls, and is not told that its objects are unbound.</summary>
        public void RemoveBinder(ILevelObjectBinder binder) => session.Inbox.Binders.Remove(binder);

        /// <summary>
        /// Looks now for objects whose definition the content lacks. See also <see cref="BindingAudited"/>.
        /// </summary>
        public BindingAudit AuditBinding() => session.Inbox.Binders.Audit();

        /// <summary>Sets how the player moves from now on. Call it as often as you like.</summary>
        /// <returns>The number that the avatar's <c>steered</c> will echo, unless a later steer overtakes.</returns>
        public uint Steer(Intent intent) => session.Outbox.Steer(intent, ZoneName);

        /// <summary>
        /// Applies a verb, or else the definition's own, to an object. On success the change is stored and
        /// <see cref="Objects"/> shows it. Cancelling stops the wait, but a request that was sent may still run.
        /// </summary>
        public Task<InteractResult> InteractAsync(
            string placement,
            string verb = "",
            ReadOnlySpan<byte> payload = default,
            CancellationToken cancellation = default)
        {
            if (Refusal(payload) is { } refusal)
            {
                return Task.FromResult(new InteractResult(refusal, JsonValue.Null));
            }
            string action = Messages.InteractAction(placement, verb, payload, ZoneName);
            return Send(action, "interacted", (error, record) => new InteractResult(error, record), cancellation);
        }

        /// <summary>The same without waiting. A refusal raises <see cref="InteractionFailed"/>.</summary>
        /// <returns>False if no such object is bound, the payload is too large or the session has ended.</returns>
        public bool Interact(string placement, string verb = "", ReadOnlySpan<byte> payload = default)
        {
            if (Objects.Find(placement) == null || Ending != null)
            {
                return false;
            }

            bool Report(ZonedError? error, JsonValue record)
            {
                if (error != null)
                {
                    signals.InteractionFailed.Post(new FailedInteraction(placement, error));
                }
                return error == null;
            }

            if (Refusal(payload) is { } refusal)
            {
                return Report(refusal, JsonValue.Null);
            }
            string action = Messages.InteractAction(placement, verb, payload, ZoneName);
            _ = Send(action, "interacted", Report, CancellationToken.None);
            return true;
        }

        /// <summary>Asks to reset the player's zone, which the game may refuse.</summary>
        public Task<ResetResult> ResetAsync(CancellationToken cancellation = default) => ResetAsync("", cancellation);

        /// <summary>Asks to reset any zone by name. An empty name stands for the player's own.</summary>
        public Task<ResetResult> ResetAsync(string zone, CancellationToken cancellation = default)
        {
            string action = Messages.ResetAction(zone, ZoneName);
            return Send(action, "reset", (error, count) => new ResetResult(error, count), cancellation);
        }

        /// <summary>Sends a message to the game's server code. Up to 64 wait while the player is in no zone.</summary>
        public Result SendMessage(string kind, ReadOnlySpan<byte> payload = default)
        {
            var refusal = Refusal(payload);
            return refusal != null ? new Result(refusal) : session.Outbox.Message(Messages.Game(kind, payload));
        }

        /// <summary>Sends a message whose payload is a text, as UTF-8.</summary>
        public Result SendMessage(string kind, string text) => SendMessage(kind, Encoding.UTF8.GetBytes(text));

        private ZonedError? Refusal(ReadOnlySpan<byte> payload) =>
            Ending ?? (payload.Length > Messages.MaxPayloadBytes ? PayloadTooLarge : null);

        private Task<T> Send<T>(
            string action, string outcomeKey, Func<ZonedError?, JsonValue, T> toResult, CancellationToken cancellation)
        {
            if (Ending != null)
            {
                return Task.FromResult(toResult(Ending, JsonValue.Null));
            }
            var request = new Request<T>(action, outcomeKey, toResult, dispatcher, cancellation);
            session.Outbox.Request(request);
            return request.Task;
        }

        private Result? OutcomeOfWait(bool isOver)
        {
            if (Ending != null)
            {
                return new Result(Ending);
            }
            return isOver ? Result.Ok : null;
        }

        private void Dispatch()
        {
            dispatcher.Post(testWaiters);
            dispatcher.Drain();
            if (!dispatcher.IsDraining)
            {
                dispatcher.ThrowUnheard();
            }
        }
    }
}
