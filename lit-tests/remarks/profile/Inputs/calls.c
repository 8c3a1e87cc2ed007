int sub(int x, int y) {
  return x - y;
}

int sum(int x, int y) {
  return sub(x, y) + y;
}

int main(int count, char **words) {
  int total = 0;
  for (int i = 0; i < count; i++)
    total += sum(i, count);
  return total;
}
