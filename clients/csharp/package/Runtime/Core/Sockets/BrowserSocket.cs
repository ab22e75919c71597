#if UNITY_WEBGL && !UNITY_EDITOR
using System;
using System.Runtime.InteropServices;

namespace Zoned
{
    /// <summary>The browser's WebSocket, through <c>ZonedSocket.jslib</c>. The browser never calls into C#.</summary>
    public sealed class BrowserSocket : ISocket
    {
        private readonly int handle;
        private byte[] buffer = new byte[4096];

        public BrowserSocket(Uri url)
        {
            byte[] utf8 = ByteReader.Utf8.GetBytes(url.AbsoluteUri);
            handle = ZonedSocketOpen(ref utf8[0], utf8.Length);
        }

        public SocketState State => (SocketState)ZonedSocketState(handle);

        /// <summary>A browser tells a page no cause.</summary>
        public string Fault => "the browser's console may say why";

        public bool TryReceive(out ReadOnlySpan<byte> message, out bool isText)
        {
            int length = ZonedSocketNextLength(handle);
            Buffers.Reserve(ref buffer, length);
            isText = length >= 0 && ZonedSocketTake(handle, ref buffer[0]) == 1;
            message = buffer.AsSpan(0, Math.Max(length, 0));
            return length >= 0;
        }

        public void Send(ReadOnlySpan<byte> utf8) =>
            ZonedSocketSend(handle, ref MemoryMarshal.GetReference(utf8), utf8.Length);

        public void Close() => ZonedSocketClose(handle);

        public void Dispose() => ZonedSocketFree(handle);

        [DllImport("__Internal")]
        private static extern int ZonedSocketOpen(ref byte url, int length);

        [DllImport("__Internal")]
        private static extern int ZonedSocketState(int handle);

        [DllImport("__Internal")]
        private static extern int ZonedSocketNextLength(int handle);

        [DllImport("__Internal")]
        private static extern int ZonedSocketTake(int handle, ref byte buffer);

        [DllImport("__Internal")]
        private static extern void ZonedSocketSend(int handle, ref byte text, int length);

        [DllImport("__Internal")]
        private static extern void ZonedSocketClose(int handle);

        [DllImport("__Internal")]
        private static extern void ZonedSocketFree(int handle);
    }
}
#endif
