using System;

namespace Zoned
{
    public enum SocketState
    {
        Opening,
        Open,
        Closed,
    }

    /// <summary>One WebSocket connection. The client calls it from one thread, and no call may block.</summary>
    public interface ISocket : IDisposable
    {
        /// <summary>It becomes <see cref="SocketState.Closed"/> only after the last message can be received.</summary>
        SocketState State { get; }

        /// <summary>What closed it, for people, or empty.</summary>
        string Fault { get; }

        /// <summary>Takes the next whole message, if one has come. The bytes are good until the next call.</summary>
        bool TryReceive(out ReadOnlySpan<byte> message, out bool isText);

        /// <summary>Queues a text message. It must copy the bytes.</summary>
        void Send(ReadOnlySpan<byte> utf8);

        /// <summary>
        /// Begins to close after what is queued. <c>Dispose</c> may follow at once, and lets that finish.
        /// </summary>
        void Close();
    }
}
