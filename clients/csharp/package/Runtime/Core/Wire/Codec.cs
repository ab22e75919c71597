using System;
using System.Collections.Generic;
using System.Linq;

namespace Zoned
{
    /// <summary>What a codec decodes to, which says how to read a <see cref="FieldValue"/>.</summary>
    public enum ValueKind
    {
        Boolean,

        /// <summary>Any integer codec, <c>bits</c>, <c>enum</c> or <c>tick_lo</c>.</summary>
        Whole,

        /// <summary>A float or a quantizer.</summary>
        Real,
        Vec2,
        Vec3,
        Quat,
        Entity,
        Text,
        Bytes,
        List,
    }

    /// <summary>The layouts of bytes. Codecs that differ only in width share one.</summary>
    internal enum Encoded
    {
        Unsigned,
        Signed,
        VarUnsigned,
        VarSigned,
        F32,
        F16,
        Quant,
        Unorm,
        Snorm,
        Angle,
        Vector,
        Quat3,
        TickLo,
        EntityRef,
        Str,
        Blob,
        Bytes,
        List,
    }

    /// <summary>How a field travels.</summary>
    public sealed class Codec
    {
        internal Codec(JsonValue json)
        {
            Name = json["type"].AsString();
            Names = json["names"].Items.Select(name => name.AsString()).ToArray();
            (Encoded, Kind, Bits) = Name switch
            {
                "bool" => (Encoded.Unsigned, ValueKind.Boolean, 1),
                "u8" => (Encoded.Unsigned, ValueKind.Whole, 8),
                "u16" => (Encoded.Unsigned, ValueKind.Whole, 16),
                "u32" => (Encoded.Unsigned, ValueKind.Whole, 32),
                "i8" => (Encoded.Signed, ValueKind.Whole, 8),
                "i16" => (Encoded.Signed, ValueKind.Whole, 16),
                "i32" => (Encoded.Signed, ValueKind.Whole, 32),
                "var_uint" => (Encoded.VarUnsigned, ValueKind.Whole, 32),
                "var_uint64" => (Encoded.VarUnsigned, ValueKind.Whole, 64),
                "var_int" => (Encoded.VarSigned, ValueKind.Whole, 32),
                "var_int64" => (Encoded.VarSigned, ValueKind.Whole, 64),
                "bits" or "enum" => (Encoded.Unsigned, ValueKind.Whole, Width(json, 1)),
                "tick_lo" => (Encoded.TickLo, ValueKind.Whole, 16),
                "f32" => (Encoded.F32, ValueKind.Real, 32),
                "f16" => (Encoded.F16, ValueKind.Real, 16),
                "quant" => (Encoded.Quant, ValueKind.Real, Width(json, 8)),
                "unorm" => (Encoded.Unorm, ValueKind.Real, Width(json, 8)),
                "snorm" => (Encoded.Snorm, ValueKind.Real, Width(json, 8)),
                "angle" => (Encoded.Angle, ValueKind.Real, Width(json, 8)),
                "vec2" => (Encoded.Vector, ValueKind.Vec2, Width(json, 8)),
                "vec3" => (Encoded.Vector, ValueKind.Vec3, Width(json, 8)),
                "quat3" => (Encoded.Quat3, ValueKind.Quat, 32),
                "entity_ref" => (Encoded.EntityRef, ValueKind.Entity, 0),
                "str" => (Encoded.Str, ValueKind.Text, 0),
                "blob" => (Encoded.Blob, ValueKind.Bytes, 0),
                "bytes" => (Encoded.Bytes, ValueKind.Bytes, 0),
                "list" => (Encoded.List, ValueKind.List, 0),
                _ => throw new FormatException($"unknown codec {json}"),
            };

            MaxCode = Name == "enum" ? (ulong)Math.Max(Names.Count - 1, 0) : ulong.MaxValue >> (64 - Bits);
            Scale = json["scale"].AsDouble();
            if (Encoded == Encoded.Quant)
            {
                Offset = json["min"].AsDouble();
                Scale = (json["max"].AsDouble() - Offset) / (1L << Bits);
            }
            else if (Kind is ValueKind.Text or ValueKind.Bytes or ValueKind.List)
            {
                MinLength = json["min"].AsUInt32();
                MaxLength = json[Encoded == Encoded.Bytes ? "length" : "max"].AsUInt32();
            }
            Item = Encoded == Encoded.List ? new Codec(json["of"]) : null;
        }

        /// <summary>Its <c>type</c> in the schema, such as <c>unorm</c>.</summary>
        public string Name { get; }

        public ValueKind Kind { get; }

        /// <summary>What an <c>enum</c>'s values stand for.</summary>
        public IReadOnlyList<string> Names { get; }

        /// <summary>The codec of a list's items.</summary>
        public Codec? Item { get; }

        internal Encoded Encoded { get; }

        internal int Bits { get; }

        internal ulong MaxCode { get; }

        internal double Offset { get; }

        internal double Scale { get; }

        internal uint MinLength { get; }

        internal uint MaxLength { get; }

        internal int Axes => Kind == ValueKind.Vec2 ? 2 : 3;

        /// <summary>The greatest signed code of a width.</summary>
        internal static double Limit(int bits) => (1L << (bits - 1)) - 1;

        /// <summary>Reads the key <c>bits</c>, which must be a multiple of <paramref name="step"/>.</summary>
        internal static int Width(JsonValue json, int step)
        {
            int bits = json["bits"].AsInt32();
            return bits is >= 1 and <= 32 && bits % step == 0
                ? bits
                : throw new FormatException($"{json} has an invalid width");
        }
    }
}
