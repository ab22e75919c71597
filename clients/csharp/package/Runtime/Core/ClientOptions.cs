using System;
using System.Diagnostics;

namespace Zoned
{
    /// <summary>Who logs in.</summary>
    public sealed class Credential
    {
        private Credential(string key, string value)
        {
            Key = key;
            Value = value;
        }

        internal string Key { get; }

        internal string Value { get; }

        /// <summary>A JWT from your backend.</summary>
        public static Credential Token(string token) =>
            new("token", token ?? throw new ArgumentNullException(nameof(token)));

        /// <summary>A bare name, which only <c>zoned dev</c> and an insecure gateway accept.</summary>
        public static Credential Name(string name) =>
            new("name", name ?? throw new ArgumentNullException(nameof(name)));
    }

    public sealed class ClientOptions
    {
        /// <summary>
        /// How long to try to resume a lost connection. It may be infinite. Time spent suspended does not count.
        /// </summary>
        public TimeSpan ResumeTimeout { get; set; } = TimeSpan.FromSeconds(30);

        public DocumentCache Documents { get; set; } = new();

        /// <summary>Begins a connection to a <c>ws</c> or <c>wss</c> URL.</summary>
#if UNITY_WEBGL && !UNITY_EDITOR
        public Func<Uri, ISocket> OpenSocket { get; set; } = url => new BrowserSocket(url);
#else
        public Func<Uri, ISocket> OpenSocket { get; set; } = url => new DotNetSocket(url);
#endif

        /// <summary>Milliseconds since any moment. It never runs backwards.</summary>
        public Func<double> Clock { get; set; } = () => Stopwatch.GetTimestamp() * (1000.0 / Stopwatch.Frequency);

        /// <summary>Spreads out the pauses between attempts to resume. Mono's own seed is only the uptime.</summary>
        public Random Random { get; set; } = new(Guid.NewGuid().GetHashCode());
    }
}
