// Many kinds of function, none of which may be inlined. Each `NAME` line finds one as its author would write it.
#ifndef NO_LIBRARY
#include <string>
#include <vector>
#endif
#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

// NAME-DAG{REMARK}: missed Callee=plain function=use
// NAME-DAG{REMARK}: missed Callee=plain(int)
KEPT int plain(int x) { return x * 3; }
// NAME-DAG{REMARK}: missed Callee=in_c
extern "C" KEPT int in_c(int x) { return x * 5; }
// NAME-DAG{REMARK}: missed Callee=größe
KEPT int größe(int x) { return x * 11; }
// NAME-DAG{REMARK}: missed Callee="over(const char *, unsigned long)"
// NAME-DAG{REMARK}: missed Callee=over(double)
KEPT int over(const char *text, unsigned long at) { return text[at]; }
KEPT int over(double x) { return x; }
// NAME-DAG{REMARK}: missed Callee=hidden
namespace { KEPT int hidden(int x) { return x * 7; } }
// NAME-DAG{REMARK}: missed Callee=lib::versioned
namespace lib { inline namespace current { KEPT int versioned(int x) { return x * 9; } } }
// NAME-DAG{REMARK}: missed Callee=handler
KEPT int (*handler(int x))(int) { return x ? plain : in_c; }
// NAME-DAG{REMARK}: missed Callee=times<3>
// NAME-DAG{REMARK}: missed Callee=times
template <unsigned N> KEPT int times(int x) { return x * N; }
// NAME-DAG{REMARK}: missed Callee=sum
template <class... Terms> KEPT int sum(Terms... terms) { return (terms + ...); }
// NAME-DAG{REMARK}: missed Callee=halve
template <class T> requires(sizeof(T) > 1) KEPT T halve(T x) { return x / 2; }

// NAME-DAG{REMARK}: missed Callee=Cell::Cell
// NAME-DAG{REMARK}: missed Callee=Cell::~Cell
// NAME-DAG{REMARK}: missed Callee="Cell::get() const"
// NAME-DAG{REMARK}: missed Callee=Cell::make
// NAME-DAG{REMARK}: missed Callee=Cell::operator()
// NAME-DAG{REMARK}: missed Callee="Cell::operator<"
// NAME-DAG{REMARK}: missed Callee="Cell::operator long"
struct Cell {
  volatile int value;
  KEPT Cell(int x) : value(x) {}
  KEPT ~Cell() { value = 0; }
  KEPT int get() const { return value; }
  KEPT static int make(int x) { return x + 2; }
  KEPT int operator()(int x) { return x + value; }
  KEPT bool operator<(const Cell &other) const { return value < other.value; }
  KEPT operator long() const { return value; }
};
// NAME-DAG{REMARK}: missed Callee=Grid<long>::at<float>
// NAME-DAG{REMARK}: missed Callee=Grid::at
template <class T> struct Grid { template <class U> KEPT T at(U where) { return where + 1; } };

#ifndef NO_LIBRARY
// LIBRARY-DAG{REMARK}: missed Callee=label
// LIBRARY-DAG{REMARK}: missed Callee="length(const std::string &, std::vector<int> &)"
KEPT std::string label(int x) { return std::string(x, 'a'); }
KEPT int length(const std::string &text, std::vector<int> &all) { return text.size() + all.size(); }
int use_library(int x, std::vector<int> &all) { return length(label(x), all); }
#endif

int use(int x, const char *text) {
  Cell cell(x);
  return plain(x) + plain(x + 1) + in_c(x) + größe(x) + over(text, x) + over(x * .5) + hidden(x) + lib::versioned(x) +
         handler(x)(x) + times<3>(x) + times<4>(x) + sum(x, 2L) + halve(x) + cell.get() + Cell::make(x) + cell(x) +
         (cell < cell) + long(cell) + Grid<long>().at(1.f * x) + Grid<int>().at(x);
}
