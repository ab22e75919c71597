namespace Zoned
{
    /// <summary>Why a request was refused, or why the session ended.</summary>
    public sealed class ZonedError
    {
        /// <summary>No gateway could be reached, or the connection was lost for too long.</summary>
        public const string Disconnected = "disconnected";

        /// <summary>The server sent something damaged.</summary>
        public const string ProtocolError = "protocol_error";

        /// <summary>The game has left, or has disposed of the client.</summary>
        public const string Left = "left";

        /// <summary>The request happens once or not at all. Making the same call next asks which.</summary>
        public const string OutcomeUnknown = "outcome_unknown";

        internal ZonedError(string reason, string message = "the request was refused")
        {
            Reason = reason;
            Message = message;
        }

        /// <summary>
        /// For programs: one of the protocol's reasons, a custom rule's, or one of the constants here.
        /// </summary>
        public string Reason { get; }

        /// <summary>For people.</summary>
        public string Message { get; }

        public override string ToString() => $"{Message} ({Reason})";
    }

    /// <summary>How a call went. Refusals and lost servers are part of any game, so they are no exceptions.</summary>
    public class Result
    {
        internal static readonly Result Ok = new(null);

        internal Result(ZonedError? error)
        {
            Error = error;
        }

        public bool IsOk => Error == null;

        public ZonedError? Error { get; }

        public override string ToString() => Error?.ToString() ?? "ok";
    }

    /// <summary>If it is ok, it has the object's record, which is by now stored.</summary>
    public sealed class InteractResult : Result
    {
        internal InteractResult(ZonedError? error, JsonValue record)
            : base(error)
        {
            State = record["state"].AsString();
            Value = record["value"].AsInt32();
            Revision = record["revision"].AsUInt64();
        }

        public string State { get; }

        public int Value { get; }

        public ulong Revision { get; }
    }

    public sealed class ResetResult : Result
    {
        internal ResetResult(ZonedError? error, JsonValue count)
            : base(error)
        {
            ChangedObjects = count.AsInt32();
        }

        public int ChangedObjects { get; }
    }
}
