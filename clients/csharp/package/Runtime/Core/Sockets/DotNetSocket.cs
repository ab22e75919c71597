#if !UNITY_WEBGL || UNITY_EDITOR
using System;
using System.Collections.Generic;
using System.Net.WebSockets;
using System.Threading;
using System.Threading.Tasks;

namespace Zoned
{
    /// <summary>
    /// A socket on <see cref="ClientWebSocket"/>. It reads and writes on the thread pool, and shares
    /// nothing with the client but two queues.
    /// </summary>
    public sealed class DotNetSocket : ISocket
    {
        private const int CloseTimeoutMs = 2000;
        private const int ReadBytes = 4096;

        /// <summary>Far more than a large map's content. It keeps a broken peer from filling the memory.</summary>
        private const int MaxMessageBytes = 256 << 20;

        private readonly MessageQueue incoming = new();
        private readonly MessageQueue outgoing = new();
        private readonly SemaphoreSlim hasOutgoing = new(0);
        private readonly CancellationTokenSource abort = new();
        private volatile SocketState state;
        private volatile string fault = "";
        private volatile bool isClosing;

        /// <summary>Begins to connect. <paramref name="configure"/> may set a proxy, headers or certificates.</summary>
        public DotNetSocket(Uri url, Action<ClientWebSocketOptions>? configure = null)
        {
            var socket = new ClientWebSocket();
            configure?.Invoke(socket.Options);
            // Resolving a name or a proxy may block, so even the start is off the caller's thread.
            _ = Task.Run(() => RunAsync(socket, url));
        }

        public SocketState State => state;

        public string Fault => fault;

        public bool TryReceive(out ReadOnlySpan<byte> message, out bool isText)
        {
            var next = incoming.Take();
            message = next == null ? default : next.Bytes.AsSpan(0, next.Length);
            isText = next?.IsText ?? false;
            return next != null;
        }

        public void Send(ReadOnlySpan<byte> utf8)
        {
            var message = outgoing.Rent();
            Buffers.Reserve(ref message.Bytes, utf8.Length);
            utf8.CopyTo(message.Bytes);
            message.Length = utf8.Length;
            outgoing.Add(message);
            hasOutgoing.Release();
        }

        public void Close()
        {
            if (isClosing)
            {
                return;
            }
            isClosing = true;
            hasOutgoing.Release();
            if (state != SocketState.Closed)
            {
                abort.CancelAfter(state == SocketState.Open ? CloseTimeoutMs : 0);
            }
        }

        public void Dispose() => Close();

        private async Task RunAsync(ClientWebSocket socket, Uri url)
        {
            // Mono's pending reads ignore a cancellation token, but not this.
            using var aborting = abort.Token.Register(socket.Abort);
            try
            {
                await socket.ConnectAsync(url, abort.Token).ConfigureAwait(false);
                state = SocketState.Open;
                _ = WriteAsync(socket);
                await ReadAsync(socket).ConfigureAwait(false);
            }
            catch (Exception error)
            {
                fault = error.GetBaseException().Message;
            }
            finally
            {
                state = SocketState.Closed;
                abort.Cancel();
                socket.Dispose();
            }
        }

        private async Task ReadAsync(ClientWebSocket socket)
        {
            var message = incoming.Rent();
            while (message.Length <= MaxMessageBytes)
            {
                Buffers.Reserve(ref message.Bytes, message.Length + ReadBytes);
                var part = await socket.ReceiveAsync(message.Bytes.AsMemory(message.Length), CancellationToken.None)
                    .ConfigureAwait(false);
                if (part.MessageType == WebSocketMessageType.Close)
                {
                    return;
                }
                message.Length += part.Count;
                if (part.EndOfMessage)
                {
                    message.IsText = part.MessageType == WebSocketMessageType.Text;
                    incoming.Add(message);
                    message = incoming.Rent();
                }
            }
            fault = $"a message is over {MaxMessageBytes} bytes";
        }

        private async Task WriteAsync(ClientWebSocket socket)
        {
            try
            {
                while (true)
                {
                    // Each message is signalled once, and so is the wish to close, which comes last.
                    await hasOutgoing.WaitAsync(abort.Token).ConfigureAwait(false);
                    var message = outgoing.Take();
                    if (message == null)
                    {
                        await socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, "", CancellationToken.None)
                            .ConfigureAwait(false);
                        return;
                    }
                    var bytes = new ArraySegment<byte>(message.Bytes, 0, message.Length);
                    await socket.SendAsync(bytes, WebSocketMessageType.Text, true, CancellationToken.None)
                        .ConfigureAwait(false);
                }
            }
            catch (Exception)
            {
                // The reader reports it, after any last words of the server's that are still unread.
                abort.CancelAfter(CloseTimeoutMs);
            }
        }

        private sealed class Message
        {
            public byte[] Bytes = Array.Empty<byte>();
            public int Length;
            public bool IsText;
        }

        /// <summary>Carries messages from one thread to another, and their buffers back.</summary>
        private sealed class MessageQueue
        {
            private readonly Queue<Message> waiting = new();
            private readonly Stack<Message> spare = new();
            private Message? lent;

            public Message Rent()
            {
                lock (waiting)
                {
                    return spare.Count > 0 ? spare.Pop() : new Message();
                }
            }

            public void Add(Message message)
            {
                lock (waiting)
                {
                    waiting.Enqueue(message);
                }
            }

            /// <summary>The message is good until the next call.</summary>
            public Message? Take()
            {
                lock (waiting)
                {
                    if (lent != null)
                    {
                        lent.Length = 0;
                        spare.Push(lent);
                    }
                    lent = waiting.Count > 0 ? waiting.Dequeue() : null;
                    return lent;
                }
            }
        }
    }
}
#endif
