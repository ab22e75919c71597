using System.Collections.Generic;

namespace Zoned.Tests
{
    internal static class BinderTests
    {
        [Test]
        public static void ABinderHearsAnObjectsWholeLife()
        {
            var gateway = FakeGateway.Playing();
            var binder = new LoggingBinder();
            gateway.Client.AddBinder(binder);
            gateway.Send(TestFrame.Next().EnterObject(1, "chest").EnterObject(2, "mystery", "unheard.of"));
            Assert.Logged(binder.Log, "bound chest closed", "resolved chest closed", "bound mystery closed");
            gateway.Send(TestFrame.Next().SetState(1, "open").SetSecondGroup(2, 9));
            Assert.Logged(binder.Log, "changed chest closed to chest open");
            gateway.Send(TestFrame.Next().SetState(1, "gone"));
            Assert.Logged(binder.Log, "unbound chest open");
            gateway.Send(TestFrame.Reset().EnterObject(1, "mystery"));
            Assert.Logged(binder.Log, "unbound mystery closed", "bound mystery closed", "resolved mystery closed");
        }

        [Test]
        public static void ABinderThatIsAddedOrRemovedInACallbackHearsNothingTwiceOrLate()
        {
            var gateway = FakeGateway.Playing();
            var binder = new LoggingBinder();
            gateway.Client.ObjectBound += _ => gateway.Client.AddBinder(binder);
            gateway.Client.ObjectUnbound += _ => gateway.Client.RemoveBinder(binder);
            gateway.Send(TestFrame.Next().EnterObject(1, "a").EnterObject(2, "b"));
            gateway.Send(TestFrame.Next().Leave(1));
            Assert.Logged(binder.Log, "bound a closed", "resolved a closed", "bound b closed", "resolved b closed");
        }

        [Test]
        public static void AnObjectIsFoundByEntityAndByPlacement()
        {
            var gateway = FakeGateway.Playing();
            gateway.Send(
                TestFrame.Next().EnterObject(7, "chest", properties: "{\"tint\": \"red\"}").EnterObject(8, "plain")
                    .SetSecondGroup(7, 3));
            var client = gateway.Client;
            var chest = client.Objects.Find("chest")!;
            Assert.True(client.FindObject(7) == chest && client.FindObject(0) == null && client.FindObject(99) == null);
            Assert.Equal("7 Chest shut", $"{chest.Entity.Id} {chest.Label} {chest.VisualVariant}");
            Assert.Equal("red 3", $"{chest.Properties["tint"].AsString()} {chest.Entity["glow"].AsInt32()}");
            Assert.Equal(0, client.Objects.Find("plain")!.Properties.Members.Count);

            gateway.Send(TestFrame.Next().SetState(7, "newfangled"));
            chest = client.Objects.Find("chest")!;
            Assert.True(
                chest.VisualVariant == "shut" && chest.Verbs.Count == 0 && !chest.IsInteractable,
                "an unknown state has the initial look");
        }

        [Test]
        public static void AnAuditRunsOnceTheViewHasSettledAndReportsOnlyNews()
        {
            var gateway = FakeGateway.Playing();
            var log = new List<string>();
            gateway.Client.BindingAudited += audit => log.Add(audit.ToString());
            gateway.Send(TestFrame.Next().EnterObject(1, "chest"));
            gateway.Wait(1500);
            gateway.Send(TestFrame.Next().EnterObject(2, "mystery", "unheard.of"));
            gateway.Wait(1500);
            Assert.Logged(log);
            gateway.Wait(500);
            Assert.Logged(log, "2 objects are bound and 1 resolved; the content lacks unheard.of");

            Assert.Equal("unheard.of", gateway.Client.AuditBinding().MissingDefinitions[0]);
            gateway.Send(TestFrame.Next().Leave(2));
            Assert.Logged(log);
            Assert.True(gateway.Client.Binding is { Bound: 1, Resolved: 1 });
        }

        [Test]
        public static void InteractSendsOnlyForABoundObjectAndReportsARefusal()
        {
            var gateway = FakeGateway.Playing();
            var log = new List<string>();
            gateway.Client.InteractionFailed += failure => log.Add($"{failure.Placement} {failure.Error.Reason}");
            gateway.Send(TestFrame.Next().EnterObject(1, "chest"));
            Assert.True(!gateway.Client.Interact("nothing") && !gateway.Client.Interact("chest", "", new byte[8193]));
            Assert.True(gateway.Client.Interact("chest", "kick", new byte[] { 251, 255 }));
            Assert.Equal(
                "{\"placement\":\"chest\",\"verb\":\"kick\",\"payload\":\"+/8=\"}",
                gateway.Sent("request")[0]["interact"].ToString());
            gateway.Say("{\"reply\": {\"number\": 1, \"refused\": \"no_transition\"}}");
            Assert.Logged(log, "chest payload_too_large", "chest no_transition");
        }

        private sealed class LoggingBinder : ILevelObjectBinder
        {
            public List<string> Log { get; } = new();

            public void Bound(LevelObject levelObject) => Log.Add($"bound {levelObject}");

            public void Resolved(LevelObject levelObject) => Log.Add($"resolved {levelObject}");

            public void Changed(LevelObject levelObject, LevelObject before) =>
                Log.Add($"changed {before} to {levelObject}");

            public void Unbound(LevelObject levelObject) => Log.Add($"unbound {levelObject}");
        }
    }
}
