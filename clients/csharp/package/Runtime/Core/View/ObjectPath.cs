using System;

namespace Zoned
{
    /// <summary>The way that a moving platform or the like travels.</summary>
    internal sealed class ObjectPath
    {
        private readonly Vec3[] points;
        private readonly string mode;
        private readonly double speed;
        private readonly double length;

        /// <summary>The coordinates are X, Y and Z of each point in turn, of which there is at least one.</summary>
        public ObjectPath(double[] coordinates, string mode, double speed)
        {
            this.mode = mode;
            this.speed = speed;
            int count = coordinates.Length / 3;
            points = new Vec3[mode == "loop" ? count + 1 : count];
            for (int index = 0; index < points.Length; index++)
            {
                int at = 3 * (index % count);
                points[index] = new Vec3(coordinates[at], coordinates[at + 1], coordinates[at + 2]);
                length += index > 0 ? (points[index] - points[index - 1]).Length : 0;
            }
        }

        public static ObjectPath? Of(Entity entity)
        {
            double[] coordinates = entity[StandardFields.Path].AsList(item => item.AsDouble()).ToArray();
            return coordinates.Length < 3
                ? null
                : new ObjectPath(
                    coordinates,
                    entity[StandardFields.PathMode].AsEnumName(),
                    entity[StandardFields.PathSpeed].AsDouble());
        }

        /// <summary>The stamp says when it set off, and is 0 if it has not.</summary>
        public Vec3 PositionAt(double stampMs, double nowMs)
        {
            if (stampMs == 0 || nowMs <= stampMs || length == 0)
            {
                return points[0];
            }
            double travelled = (nowMs - stampMs) / 1000 * speed;
            double way = mode switch
            {
                "loop" => travelled % length,
                "ping_pong" => length - Math.Abs((travelled % (2 * length)) - length),
                _ => travelled,
            };
            for (int index = 1; index < points.Length; index++)
            {
                var leg = points[index] - points[index - 1];
                if (way < leg.Length)
                {
                    return points[index - 1] + (leg * (way / leg.Length));
                }
                way -= leg.Length;
            }
            return points[^1];
        }
    }
}
