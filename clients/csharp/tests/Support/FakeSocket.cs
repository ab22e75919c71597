using System;
using System.Collections.Generic;
using System.IO;
using System.Text;

namespace Zoned.Tests
{
    internal sealed class FakeSocket : ISocket
    {
        private readonly Queue<byte[]> messages = new();
        private readonly Queue<bool> areText = new();

        public FakeSocket(Uri url)
        {
            Url = url;
        }

        public Uri Url { get; }

        public SocketState State { get; set; }

        public string Fault => "";

        public bool IsClosing { get; private set; }

        public bool IsDisposed { get; private set; }

        /// <summary>While this is set, sending and receiving throw.</summary>
        public bool IsBroken { get; set; }

        /// <summary>While this is set, what is sent is counted and not kept.</summary>
        public bool IsCounting { get; set; }

        public int SentCount { get; private set; }

        public List<JsonValue> Sent { get; } = new();

        public void Deliver(byte[] message, bool isText)
        {
            messages.Enqueue(message);
            areText.Enqueue(isText);
        }

        public bool TryReceive(out ReadOnlySpan<byte> message, out bool isText)
        {
            bool hasOne = IsBroken ? throw new IOException("the socket is broken") : messages.Count > 0;
            message = hasOne ? messages.Dequeue() : null;
            isText = hasOne && areText.Dequeue();
            return hasOne;
        }

        public void Send(ReadOnlySpan<byte> utf8)
        {
            SentCount += IsBroken ? throw new IOException("the socket is broken") : 1;
            if (!IsCounting)
            {
                Sent.Add(JsonValue.Parse(Encoding.UTF8.GetString(utf8)));
            }
        }

        public void Close() => IsClosing = true;

        public void Dispose() => IsDisposed = true;
    }
}
