using System;
using System.Collections.Generic;
using System.Text;

namespace Zoned.Tests
{
    /// <summary>
    /// Builds frames of a zone that spans 0 to 64 on each axis, with the avatar as entity 0 at (10, 0, 10).
    /// </summary>
    internal sealed class TestFrame
    {
        public const long StartMs = 1_800_000_000_000;

        public static readonly string Schema = @"{'archetypes': [
            {'name': 'player', 'motion': {'max_speed': 12.7, 'bits': 8}, 'fields': [
                {'name': 'name', 'section': 'enter', 'group': 0, 'codec': {'type': 'str', 'max': 128}},
                {'name': 'zoned.display_name', 'section': 'enter', 'group': 0, 'codec': {'type': 'str', 'max': 128}},
                {'name': 'radius', 'section': 'public', 'group': 0, 'codec': {'type': 'f32'}},
                {'name': 'yaw', 'section': 'public', 'group': 1, 'codec': {'type': 'angle', 'bits': 8}},
                {'name': 'steered', 'section': 'owner', 'group': 0, 'codec': {'type': 'var_uint'}},
                {'name': 'speed', 'section': 'owner', 'group': 1, 'codec': {'type': 'f32'}},
                {'name': 'world_states', 'section': 'owner', 'group': 1, 'codec': {'type': 'var_uint'}},
                {'name': 'layers', 'section': 'owner', 'group': 1, 'codec': {'type': 'var_uint'}},
                {'name': 'heights', 'section': 'owner', 'group': 1,
                    'codec': {'type': 'list', 'of': {'type': 'f32'}, 'min': 2, 'max': 2}},
                {'name': 'items', 'section': 'owner', 'group': 1,
                    'codec': {'type': 'list', 'of': {'type': 'str', 'max': 128}, 'max': 9}},
                {'name': 'counts', 'section': 'owner', 'group': 1,
                    'codec': {'type': 'list', 'of': {'type': 'var_uint64'}, 'max': 9}},
                {'name': 'corrected', 'section': 'owner', 'group': 2, 'codec': {'type': 'var_uint'}},
                {'name': 'zoned.correction_tag', 'section': 'owner', 'group': 2,
                    'codec': {'type': 'str', 'max': 128}}]},
            {'name': 'object', 'fields': [
                {'name': 'placement', 'section': 'enter', 'group': 0, 'codec': {'type': 'str', 'max': 128}},
                {'name': 'definition', 'section': 'enter', 'group': 0, 'codec': {'type': 'str', 'max': 128}},
                {'name': 'zoned.properties', 'section': 'enter', 'group': 0, 'codec': {'type': 'str', 'max': 4096}},
                {'name': 'footprint', 'section': 'enter', 'group': 0,
                    'codec': {'type': 'list', 'of': {'type': 'f32'}, 'max': 3}},
                {'name': 'heights', 'section': 'enter', 'group': 0,
                    'codec': {'type': 'list', 'of': {'type': 'f32'}, 'min': 2, 'max': 2}},
                {'name': 'state', 'section': 'public', 'group': 0, 'codec': {'type': 'str', 'max': 128}},
                {'name': 'glow', 'section': 'public', 'group': 1, 'codec': {'type': 'u8'}}]},
            {'name': 'wolf', 'motion': {'max_speed': 12.7, 'bits': 8}, 'fields': [
                {'name': 'hp', 'section': 'public', 'group': 0, 'codec': {'type': 'u8'}},
                {'name': 'mood', 'section': 'public', 'group': 0,
                    'codec': {'type': 'enum', 'bits': 1, 'names': ['calm', 'angry']}},
                {'name': 'title', 'section': 'public', 'group': 0, 'codec': {'type': 'str', 'max': 16}},
                {'name': 'trail', 'section': 'public', 'group': 0,
                    'codec': {'type': 'list', 'of': {'type': 'vec2', 'scale': 0.5, 'bits': 8}, 'max': 4}},
                {'name': 'loyalty', 'section': 'owner', 'group': 0, 'codec': {'type': 'u8'}}]}]}".Replace('\'', '"');

        public static readonly string Content = @"{'map': 'town',
            'walls': [{'layer': 0, 'world_states': 1, 'heights': [null, null],
                'shapes': [{'type': 'box', 'min': [0, 12], 'max': [64, 13]}]}],
            'definitions': {'chest.oak': {'label': 'Chest', 'kind': 'chest', 'reach': 2,
                'initial_state': 'closed', 'states': {
                'closed': {'visual_variant': 'shut', 'verbs': ['use'],
                    'solid': true, 'interactable': true, 'present': true},
                'open': {'present': true},
                'gone': {'present': false}}}}}".Replace('\'', '"');

        private readonly List<byte> bytes = new();

        public static TestFrame Reset()
        {
            var frame = new TestFrame().Varints(0, 100, StartMs, 50).Text("town").Text("schema").Text("content")
                .Floats(0, 0, 0, 64, 64, 64).Varints(0);
            frame.EnterPlayer(0, "ann", "", 10, 10).Varints(4, 0, 0b111, 0).Floats(6).Varints(1, 1, 2).Floats(0, 2);
            return frame.Varints(1).Text("gold").Varints(1, 10, 0).Text("");
        }

        /// <summary>A frame of the next tick.</summary>
        public static TestFrame Next() => new TestFrame().Varints(1);

        public TestFrame EnterPlayer(uint id, string name, string displayName, int x, int z) =>
            Varints(0, id, 0, 0).Coordinates(x, z).Varints(0, 0).Text(name).Text(displayName).Floats(0.5f).Varints(0);

        /// <summary>A closed object that is one unit square.</summary>
        public TestFrame EnterObject(
            uint id,
            string placement,
            string definition = "chest.oak",
            string properties = "",
            int x = 12,
            int z = 10) =>
            Varints(0, id, 1).Coordinates(x, 0, z).Text(placement).Text(definition).Text(properties)
                .Varints(2).Floats(1, 1).Varints(2).Floats(0, 1).Text("closed").Varints(0);

        public TestFrame EnterWolf(uint id, int x, int z) =>
            Varints(0, id, 2, 0).Coordinates(x, z).Varints(0, 0).WolfFields(30);

        public TestFrame Leave(uint id) => Varints(1, id);

        /// <summary>The speed is in tenths of a unit a second, from 0 to 127.</summary>
        public TestFrame Turn(uint id, int x, int z, int speedX) => Varints(2, id).Coordinates(x, z).Varints(speedX, 0);

        public TestFrame SetState(uint id, string state) => Varints(9, id).Text(state);

        /// <summary>Sets the one-byte field of the second public group: a player's yaw or an object's glow.</summary>
        public TestFrame SetSecondGroup(uint id, int code) => Varints(10, id, code);

        public TestFrame Hurt(uint id, int hp) => Varints(9, id).WolfFields(hp);

        public TestFrame Own(uint id, int mask) => Varints(4, id, mask);

        /// <summary>A number below 128 is also a plain byte.</summary>
        public TestFrame Varints(params long[] values)
        {
            foreach (long value in values)
            {
                long rest = value;
                for (; rest > 127; rest >>= 7)
                {
                    bytes.Add((byte)(rest | 128));
                }
                bytes.Add((byte)rest);
            }
            return this;
        }

        public TestFrame Text(string text)
        {
            byte[] utf8 = Encoding.UTF8.GetBytes(text);
            Varints(utf8.Length).bytes.AddRange(utf8);
            return this;
        }

        public byte[] ToArray() => bytes.ToArray();

        private TestFrame WolfFields(int hp) => Varints(hp, 1).Text("Fang").Varints(2, 1, 2, 3, hp);

        private TestFrame Floats(params float[] values)
        {
            foreach (float value in values)
            {
                bytes.AddRange(BitConverter.GetBytes(value));
            }
            return this;
        }

        private TestFrame Coordinates(params int[] values)
        {
            foreach (int value in values)
            {
                bytes.AddRange(new byte[] { 0, 0, (byte)(value * 4) });
            }
            return this;
        }
    }
}
