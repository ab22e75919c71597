using System;
using System.Buffers.Text;
using System.Text;

namespace Zoned
{
    /// <summary>The proto3 JSON form of what a client sends. Each method fills a writer with one message.</summary>
    internal static class Messages
    {
        public const int MaxPayloadBytes = 8192;

        private const int ProtocolVersion = 1;
        private const int MaxKnownDocuments = 64;
        private const int MaxNameBytes = 128;

        private static readonly byte[] PongStart = Encoding.UTF8.GetBytes("{\"pong\":{\"number\":");

        public static JsonWriter Hello(
            this JsonWriter json, Credential credential, string login, DocumentCache documents)
        {
            json.Begin("hello").Key("protocolVersion").Value(ProtocolVersion);
            json.Key(credential.Key).Value(credential.Value);
            json.Key("resumeLogin").Value(login).Key("wantsItems").Literal("true").Key("wantsPatches").Literal("true");
            json.Key("knownDocuments").BeginArray();
            int first = Math.Max(documents.Hashes.Count - MaxKnownDocuments, 0);
            for (int index = first; index < documents.Hashes.Count; index++)
            {
                json.Value(documents.Hashes[index]);
            }
            return json.EndArray().End();
        }

        public static JsonWriter Ack(this JsonWriter json, long tick) =>
            json.Begin("ack").Key("tick").Value(tick).End();

        public static JsonWriter Ping(this JsonWriter json, uint number) =>
            json.Begin("ping").Key("number").Value(number).End();

        public static JsonWriter Steer(this JsonWriter json, Steer steer)
        {
            var intent = steer.Intent;
            json.Begin("steer").Key("number").Value(steer.Number);
            if (intent.Kind != IntentKind.Stop)
            {
                json.Key(intent.Kind switch
                {
                    IntentKind.Direction => "direction",
                    IntentKind.Target => "target",
                    _ => "report",
                });
                json.BeginObject().Key("x").Value((float)intent.Vector.X).Key("z").Value((float)intent.Vector.Z);
                if (intent.Kind == IntentKind.Report)
                {
                    json.Key("y").Value((float)intent.Vector.Y);
                }
                if (intent.Yaw is { } yaw)
                {
                    json.Key("yaw").Value((float)yaw);
                }
                json.EndObject();
            }
            return (intent.IsLasting ? json : json.Key("zone").Value(steer.Zone)).End();
        }

        /// <summary>The action is from <see cref="InteractAction"/> or <see cref="ResetAction"/>.</summary>
        public static JsonWriter Request(this JsonWriter json, uint number, string action) =>
            json.Begin("request").Key("number").Value(number).Literal(action).End();

        public static string InteractAction(string placement, string verb, ReadOnlySpan<byte> payload, string zone)
        {
            var json = new JsonWriter().Key("interact").BeginObject();
            json.Key("placement").Value(CheckedName(placement, nameof(placement)));
            json.Key("verb").Value(CheckedName(verb, nameof(verb)));
            return json.Key("payload").Value(ToBase64(payload)).EndObject().Key("zone").Value(zone).ToString();
        }

        public static string ResetAction(string zone, string ownZone)
        {
            var json = CheckedName(zone, nameof(zone)).Length == 0
                ? new JsonWriter().Key("reset").Literal("{}")
                : new JsonWriter().Key("resetZone").BeginObject().Key("zone").Value(zone).EndObject();
            return json.Key("zone").Value(ownZone).ToString();
        }

        public static string Game(string kind, ReadOnlySpan<byte> payload) =>
            new JsonWriter().Begin("game").Key("kind").Value(CheckedName(kind, nameof(kind)))
                .Key("payload").Value(ToBase64(payload)).End().ToString();

        /// <summary>
        /// Reads a pong as a gateway writes it, so that an idle session makes no garbage. Any other is parsed in full.
        /// </summary>
        public static bool TryReadPong(ReadOnlySpan<byte> message, out uint number)
        {
            number = 0;
            return message.StartsWith(PongStart)
                && Utf8Parser.TryParse(message[PongStart.Length..], out number, out int digits)
                && message.Length == PongStart.Length + digits + 2 && message[^2] == '}' && message[^1] == '}';
        }

        private static JsonWriter Begin(this JsonWriter json, string kind) =>
            json.Clear().BeginObject().Key(kind).BeginObject();

        private static JsonWriter End(this JsonWriter json) => json.EndObject().EndObject();

        private static string ToBase64(ReadOnlySpan<byte> payload) =>
            payload.IsEmpty ? "" : Convert.ToBase64String(payload);

        /// <summary>A gateway would close the session over a longer one, so the one call fails instead.</summary>
        private static string CheckedName(string name, string parameter) =>
            Encoding.UTF8.GetByteCount(name ?? throw new ArgumentNullException(parameter)) <= MaxNameBytes
                ? name
                : throw new ArgumentException($"a {parameter} has at most {MaxNameBytes} bytes", parameter);
    }
}
