using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Threading.Tasks;

namespace Zoned.Tests
{
    /// <summary>Runs <c>vectors/scenarios.json</c>, whose steps <c>vectors/README.md</c> explains.</summary>
    internal sealed class ScenarioTests
    {
        private const double PositionTolerance = 0.02;

        private readonly FakeGateway gateway = new();
        private readonly List<string> heard = new();
        private readonly Dictionary<string, Task> calls = new();
        private readonly JsonValue documents;
        private readonly ZonedClient client;
        private int sentChecked;
        private string lastSteer = "";

        private ScenarioTests(JsonValue documents, JsonValue credential)
        {
            this.documents = documents;
            var who = credential["token"].IsNull
                ? Credential.Name(credential["name"].AsString())
                : Credential.Token(credential["token"].AsString());
            client = gateway.Client = new ZonedClient("ws://gateway", who, gateway.Options);
            client.ObjectBound += bound => heard.Add($"bound {bound.Placement} {bound.State}");
            client.ObjectChanged += changed => heard.Add($"changed {changed.Placement} {changed.State}");
            client.ObjectUnbound += unbound => heard.Add($"unbound {unbound.Placement}");
            client.EventReceived += happened => heard.Add($"event {happened.Id}");
            client.MessageReceived += message => heard.Add($"message {message.Kind} {message.Text}");
            _ = client.ConnectAsync();
        }

        [Test]
        public static void EveryScenarioHolds()
        {
            var vectors = Repository.Vectors("scenarios");
            var failures = new List<string>();
            Assert.True(vectors["scenarios"].Items.Count > 0);
            foreach (var scenario in vectors["scenarios"].Items)
            {
                var run = new ScenarioTests(vectors["documents"], scenario["credential"]);
                int number = 0;
                try
                {
                    foreach (var step in scenario["steps"].Items.Select(step => step.Members.Single()))
                    {
                        number++;
                        run.Take(step.Key, step.Value);
                        run.client.Poll();
                    }
                }
                catch (InvalidOperationException error)
                {
                    failures.Add($"{scenario["name"]}, step {number}: {error.Message}");
                }
            }
            Assert.True(failures.Count == 0, string.Join("\n", failures));
        }

        /// <summary>JSON with its keys sorted, its defaults left out and its numbers as floats.</summary>
        private static string Normal(JsonValue json, bool isSet = false)
        {
            switch (json.Kind)
            {
                case JsonKind.Map:
                    var members = json.Members
                        .Select(member => $"{member.Key}:{Normal(member.Value, member.Key == "knownDocuments")}")
                        .Where(
                            member =>
                                member.Split(':', 2)[1] is not ("0" or "-0" or "\"\"" or "false" or "null" or "[]"));
                    return $"{{{string.Join(",", members.OrderBy(member => member, StringComparer.Ordinal))}}}";
                case JsonKind.Array:
                    var items = json.Items.Select(item => Normal(item));
                    return $"[{string.Join(",", isSet ? items.OrderBy(item => item, StringComparer.Ordinal) : items)}]";
                case JsonKind.Number:
                    return ((float)json.AsDouble()).ToString("G9", CultureInfo.InvariantCulture);
                default:
                    return json.ToString();
            }
        }

        private static Intent IntentOf(JsonValue steer)
        {
            static Vec3 Point(JsonValue json) => new(json["x"].AsDouble(), json["y"].AsDouble(), json["z"].AsDouble());

            return steer.Members.Keys.SingleOrDefault() switch
            {
                "direction" => Intent.Direction(Point(steer["direction"]).Ground),
                "target" => Intent.Target(Point(steer["target"]).Ground),
                "report" =>
                    Intent.Report(
                        Point(steer["report"]),
                        steer["report"]["yaw"].IsNull ? null : (double?)steer["report"]["yaw"].AsDouble()),
                _ => Intent.Stop,
            };
        }

        private static string Outcome(Task call)
        {
            Result? result = !call.IsCompleted
                ? null
                : call is Task<InteractResult> use ? use.Result : (Result)((Task<ResetResult>)call).Result;
            return result switch
            {
                null => "null",
                { IsOk: false } => $"{{\"error\": \"{result.Error!.Reason}\"}}",
                InteractResult record => new JsonWriter().BeginObject().Key("state").Value(record.State)
                    .Key("value").Value(record.Value).Key("revision").Value($"{record.Revision}")
                    .EndObject().ToString(),
                _ => $"{{\"reset\": {((ResetResult)result).ChangedObjects}}}",
            };
        }

        private void Take(string step, JsonValue value)
        {
            switch (step)
            {
                case "wait" or "refuse":
                    gateway.IsRefusing = step == "refuse";
                    gateway.Wait(value.AsInt32());
                    gateway.IsRefusing = false;
                    break;
                case "accept":
                    gateway.Accept();
                    sentChecked = 0;
                    lastSteer = "";
                    break;
                case "drop":
                    gateway.Drop();
                    break;
                case "receive":
                    gateway.Say(value.ToString());
                    break;
                case "frame":
                    gateway.Send(value.FromHex());
                    break;
                case "document":
                    gateway.SendDocument(value.AsString(), documents[value.AsString()].ToString());
                    break;
                case "steer":
                    client.Steer(IntentOf(value));
                    break;
                case "interact":
                    calls[value["call"].AsString()] =
                        client.InteractAsync(value["placement"].AsString(), value["verb"].AsString());
                    break;
                case "reset":
                    calls[value["call"].AsString()] = client.ResetAsync(value["zone"].IsNull ? "" : value["zone"].AsString());
                    break;
                case "send":
                    client.SendMessage(value["kind"].AsString(), value["text"].AsString());
                    break;
                case "renew":
                    client.RenewToken(value.AsString());
                    break;
                default:
                    Expect(step, value);
                    break;
            }
        }

        private void Expect(string step, JsonValue value)
        {
            switch (step)
            {
                case "sent":
                    Assert.Logged(NewlySent(), value.Items.Select(message => Normal(message)).ToArray());
                    break;
                case "acked":
                    Assert.Equal(value.AsInt64(), gateway.Sent("ack").Last()["tick"].AsInt64(), step);
                    break;
                case "status":
                    Assert.Equal(value.AsString(), client.Status.ToString().ToLowerInvariant(), step);
                    break;
                case "ending":
                    Assert.Equal(value.AsString(), client.Ending?.Reason, step);
                    break;
                case "results":
                    Assert.SameSet(
                        value.Members.Select(call => $"{call.Key} {Normal(call.Value)}"),
                        value.Members.Keys.Select(name => $"{name} {Normal(JsonValue.Parse(Outcome(calls[name])))}"));
                    break;
                case "heard":
                    Assert.Logged(heard, value.Items.Select(line => line.AsString()).ToArray());
                    break;
                case "zone":
                    Assert.Equal(value.AsString(), client.Zone?.Name, step);
                    break;
                case "objects":
                    Assert.SameSet(
                        value.Members.Select(it => $"{it.Key} {it.Value.AsString()}"),
                        client.Objects.Select(it => $"{it.Placement} {it.State}"));
                    break;
                case "inventory":
                    Assert.SameSet(
                        value.Members.Select(it => $"{it.Key} {it.Value.AsString()}"),
                        client.Inventory.Select(it => $"{it.Key} {it.Value}"));
                    break;
                case "items":
                    Assert.SameSet(
                        value.Members.Select(it => $"{it.Key} {it.Value["kind"].AsString()} {it.Value["data"]}"),
                        client.Items.Select(it => $"{it.Id} {it.Kind} {it.Data}"));
                    break;
                case "has_all_items":
                    Assert.Equal(value.AsBool(), client.HasAllItems, step);
                    break;
                case "corrected":
                    Assert.Equal(value.AsUInt32(), client.Avatar!["corrected"].AsUInt32(), step);
                    break;
                case "round_trip_ms":
                    Assert.Near(value.AsDouble(), client.RoundTripMs ?? double.NaN, 1);
                    break;
                case "now_ms":
                    Assert.Near(value.AsDouble(), client.NowMs, 1);
                    break;
                case "predicted":
                    Assert.Near(value.AsVec3(), client.PredictedPosition, PositionTolerance);
                    break;
                case "drawn":
                    foreach (var expected in value.Members)
                    {
                        ExpectDrawn(
                            client.Entities.Find(uint.Parse(expected.Key, CultureInfo.InvariantCulture)),
                            expected.Value);
                    }
                    break;
                default:
                    throw new InvalidOperationException($"unknown step {step}");
            }
        }

        private void ExpectDrawn(Entity? entity, JsonValue at)
        {
            Assert.Equal(at.IsNull, entity == null, "being out of view");
            if (entity != null)
            {
                Assert.Near(at.AsVec3(), client.DrawnPosition(entity), PositionTolerance);
            }
        }

        private List<string> NewlySent()
        {
            var messages = new List<string>();
            foreach (var message in gateway.Socket.Sent.Skip(sentChecked))
            {
                string text = Normal(message);
                if (message["ping"].IsNull && message["ack"].IsNull && text != lastSteer)
                {
                    messages.Add(text);
                }
                lastSteer = message["steer"].IsNull ? lastSteer : text;
            }
            sentChecked = gateway.Socket.Sent.Count;
            return messages;
        }
    }
}
