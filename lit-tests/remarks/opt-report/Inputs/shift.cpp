struct Point {
  float x, y, z;
};

static Point operator+(const Point &a, const Point &b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }

void shift(int groups, const int *start, const int *end, Point by, Point *points) {
  for (int group = 0; group < groups; group++)
    for (int i = start[group]; i < end[group]; i++)
      points[i] = points[i] + by;
}
