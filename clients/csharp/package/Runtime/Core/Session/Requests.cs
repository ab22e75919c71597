using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Zoned
{
    /// <summary>A request, and whoever waits for its answer.</summary>
    internal abstract class Request
    {
        protected Request(string action, CancellationToken cancellation)
        {
            Action = action;
            Cancellation = cancellation;
        }

        /// <summary>Its JSON, without its number.</summary>
        public string Action { get; }

        public CancellationToken Cancellation { get; }

        public uint Number { get; set; }

        /// <summary>Whether the caller has been told of a cancellation.</summary>
        public bool IsAbandoned { get; set; }

        /// <exception cref="FormatException">The reply is to another kind of request.</exception>
        public abstract void Succeed(JsonValue reply);

        public abstract void Fail(ZonedError error);

        public abstract void Cancel();
    }

    /// <summary>
    /// Its task completes from the dispatcher, and runs its continuation there and then. Running it
    /// asynchronously would need the thread pool, which a browser lacks.
    /// </summary>
    internal sealed class Request<T> : Request
    {
        private readonly TaskCompletionSource<T> completion = new();
        private readonly Dispatcher dispatcher;
        private readonly string outcomeKey;
        private readonly Func<ZonedError?, JsonValue, T> toResult;

        public Request(
            string action,
            string outcomeKey,
            Func<ZonedError?, JsonValue, T> toResult,
            Dispatcher dispatcher,
            CancellationToken cancellation)
            : base(action, cancellation)
        {
            this.outcomeKey = outcomeKey;
            this.toResult = toResult;
            this.dispatcher = dispatcher;
        }

        public Task<T> Task => completion.Task;

        public override void Succeed(JsonValue reply)
        {
            if (reply[outcomeKey].IsNull)
            {
                throw new FormatException("a reply does not fit its request");
            }
            Complete(toResult(null, reply[outcomeKey]));
        }

        public override void Fail(ZonedError error) => Complete(toResult(error, JsonValue.Null));

        public override void Cancel() => dispatcher.Post(() => completion.TrySetCanceled(Cancellation));

        private void Complete(T result) => dispatcher.Post(() => completion.TrySetResult(result));
    }

    /// <summary>Numbers requests, and keeps them until they are answered, so that each runs at most once.</summary>
    internal sealed class Requests
    {
        /// <summary>As many as a gateway accepts. Further requests wait their turn.</summary>
        private const int MaxUnanswered = 16;

        private readonly List<Request> waiting = new();
        private uint lastNumber;

        /// <summary>The action of the latest request, if its answer was <c>outcome_unknown</c>.</summary>
        private string? inDoubt;

        /// <summary>Those that have been sent, oldest first.</summary>
        public List<Request> Unanswered { get; } = new();

        public void Add(Request request) => waiting.Add(request);

        /// <summary>
        /// Numbers the next request that may be sent. A repeat of the one in doubt keeps its number, and so settles it.
        /// </summary>
        public Request? TakeNext()
        {
            DropCancelled();
            if (waiting.Count == 0 || Unanswered.Count == MaxUnanswered)
            {
                return null;
            }
            var request = waiting[0];
            waiting.RemoveAt(0);
            request.Number = request.Action == inDoubt ? lastNumber : ++lastNumber;
            inDoubt = null;
            Unanswered.Add(request);
            return request;
        }

        public void Answer(JsonValue reply)
        {
            uint number = reply["number"].AsUInt32();
            var request = Unanswered.Find(sent => sent.Number == number);
            if (request == null)
            {
                return;
            }
            if (reply["refused"].IsNull)
            {
                request.Succeed(reply);
            }
            else
            {
                string reason = reply["refused"].AsString();
                inDoubt = reason == ZonedError.OutcomeUnknown && number == lastNumber ? request.Action : inDoubt;
                request.Fail(new ZonedError(reason));
            }
            Unanswered.Remove(request);
        }

        /// <summary>
        /// Tokens are polled, because their callbacks may come on any thread. A request that has been
        /// sent cannot be taken back, so it keeps its place until the server answers.
        /// </summary>
        public void DropCancelled()
        {
            for (int index = waiting.Count - 1; index >= 0; index--)
            {
                if (waiting[index].Cancellation.IsCancellationRequested)
                {
                    waiting[index].Cancel();
                    waiting.RemoveAt(index);
                }
            }
            foreach (var request in Unanswered)
            {
                if (request.Cancellation.IsCancellationRequested && !request.IsAbandoned)
                {
                    request.IsAbandoned = true;
                    request.Cancel();
                }
            }
        }

        public void End(ZonedError ending)
        {
            DropCancelled();
            foreach (var request in Unanswered)
            {
                request.Fail(
                    new ZonedError(ZonedError.OutcomeUnknown, $"no answer came before the session ended: {ending}"));
            }
            foreach (var request in waiting)
            {
                request.Fail(ending);
            }
            Unanswered.Clear();
            waiting.Clear();
        }
    }
}
