//! The definitions that printed code rests on. A module gets only those that it uses.

use super::text;
use rung_lang::Word;
use rustc_hash::FxHashSet;

/// A name, and its definition, which may use those before it in a table.
type Helper = (&'static str, &'static str);

const ROUTINES: &[Helper] = &[
    ("fn", "#define fn __device__ __forceinline__"),
    ("bx", "#define bx int(blockIdx.x)"),
    ("tx", "#define tx int(threadIdx.x)"),
    ("sync", "#define sync __syncthreads()"),
    ("loop", "#define loop(i,n) for(int i=0;i<n;i++)"),
    ("each", "#define each(i,n) _Pragma(\"unroll\")loop(i,n)"),
    ("shared", "#define shared __shared__ __align__(16) word"),
    ("tapes", "#define tapes const word*__restrict__ input,word*__restrict__ output,int*status"),
    (
        "kernel",
        "#define kernel(id,threads,...) extern \"C\" __global__ void __launch_bounds__(threads,1)\\\n kernel##id(tapes,##__VA_ARGS__)",
    ),
    ("min", "template<class A,class B>fn auto min(A a,B b){return a<b?a:b;}"),
    ("floored", "template<class A,class B>fn auto floored(A a,B b){return a/b-(a%b<0);}"),
    ("gray", "template<class A>fn A gray(A a){return a^(a>>1);}"),
    ("reversed", "fn long long reversed(long long a,int width){return __brevll(a)>>(64-width);}"),
    // A position may be asked for where its loop does not run, and the index is then out of range.
    ("entry", "template<int N>fn unsigned entry(const int(&table)[N],unsigned long long at){return table[at<N?at:0];}"),
];

const REAL_WORD: &str = "\
struct word{int raw;word()=default;fn word(float x):raw(__float_as_int(x)){}};
fn word bits(int x){word w;w.raw=x;return w;}
fn float real(word w){return __int_as_float(w.raw);}";

const IS_NAN: Helper = ("is_nan", "fn bool is_nan(word a){return(a.raw&0x7fffffff)>0x7f800000;}");

/// Gives NaNs the bits of `rfc/machines.md` if `EXACT_NANS` is defined. Reals are then compared as
/// integers, since NVIDIA's assembler makes a minimum of a comparison of reals and a selection.
const EITHER_NANS: &str = "\
#ifdef EXACT_NANS
fn word settled(word r,word a,word b){
 return is_nan(r)?bits(is_nan(a)?a.raw|0x400000:is_nan(b)?b.raw|0x400000:-0x400000):r;}
fn int rank(word a){return a.raw<0?-(a.raw&0x7fffffff):a.raw;}
#define ordered(sign) !is_nan(a)&&!is_nan(b)&&rank(a)sign rank(b)
#else
#define settled(r,a,b) r
#define ordered(sign) real(a)sign real(b)
#endif";

const HARDWARE_NANS: &str = "\
#define settled(r,a,b) r
#define ordered(sign) real(a)sign real(b)";

/// No compiler fuses these intrinsics.
const REAL_OPERATORS: &str = "\
#define op(sign,name) fn word operator sign(word a,word b){return settled(__f##name##_rn(real(a),real(b)),a,b);}\\
 fn void operator sign##=(word&a,word b){a=a sign b;}
op(+,add)op(-,sub)op(*,mul)op(/,div)
#undef op
#define op(sign,test) fn word operator sign(word a,word b){return bits(test);}
op(<,ordered(<))op(<=,ordered(<=))op(>,ordered(>))op(>=,ordered(>=))op(==,a.raw==b.raw)op(!=,a.raw!=b.raw)";

const REAL_HELPERS: &[Helper] = &[
    ("abs", "fn word abs(word a){return bits(a.raw&0x7fffffff);}"),
    ("rounded", "fn word rounded(double x){return settled(float(x),0,0);}"),
    ("watch", "fn word watch(word a,int*status){if(is_nan(a))status[1]=1;return a;}"),
    ("same", "fn word same(word a,word b,int*status){if(is_nan(a)&&is_nan(b))status[1]=1;return a==b;}"),
    ("differ", "fn word differ(word a,word b,int*status){return same(a,b,status)==0;}"),
];

/// `TYPE` is that of a cell.
const INTEGER_WORD: &str = "\
struct word{int raw;word()=default;fn word(int x):raw((TYPE)x){}};
fn word bits(int x){return x;}
#define op(sign) fn word operator sign(word a,word b){return unsigned(a.raw)sign b.raw;}\\
 fn void operator sign##=(word&a,word b){a=a sign b;}
op(+)op(-)op(*)
#undef op
#define op(sign) fn word operator sign(word a,word b){return a.raw sign b.raw;}
op(<)op(<=)op(>)op(>=)op(==)op(!=)";

const INTEGER_HELPERS: &[Helper] = &[
    ("abs", "fn word abs(word a){return a.raw<0?0-a:a;}"),
    (
        "quotient",
        "fn word quotient(word a,word b,int*status){int x=a.raw,y=b.raw;if(!y)status[0]=1;\n \
         if(!y||y==-1)return 0-a;return x/y-(x%y&&(x^y)<0);}",
    ),
];

const WORD_HELPERS: &[Helper] = &[
    ("select", "fn word select(word test,word a,word b){return bits(test.raw?a.raw:b.raw);}"),
    ("bit_and", "fn word bit_and(word a,word b){return bits(a.raw&b.raw);}"),
    ("bit_or", "fn word bit_or(word a,word b){return bits(a.raw|b.raw);}"),
    ("bit_xor", "fn word bit_xor(word a,word b){return bits(a.raw^b.raw);}"),
    ("bit_not", "fn word bit_not(word a){return bits(~a.raw);}"),
];

/// The whole module. Without `exact_nans` it has only the hardware's.
pub fn with_helpers(word: Word, code: &str, exact_nans: bool) -> String {
    let integer_word = INTEGER_WORD.replace("TYPE", if word == Word::I8 { "signed char" } else { "int" });
    let mut helpers: Vec<(&str, &str)> = ROUTINES.to_vec();
    if word == Word::F32 {
        let nans = if exact_nans { EITHER_NANS } else { HARDWARE_NANS };
        helpers.extend([("word", REAL_WORD), IS_NAN, ("word", nans), ("word", REAL_OPERATORS)]);
        helpers.extend(REAL_HELPERS);
    } else {
        helpers.push(("word", &integer_word));
        helpers.extend(INTEGER_HELPERS);
    }
    helpers.extend(WORD_HELPERS);

    let mut used: FxHashSet<&str> = text::words(code).chain(["word"]).collect();
    let mut definitions = Vec::new();
    for (name, definition) in helpers.into_iter().rev() {
        if used.contains(name) {
            used.extend(text::words(definition));
            definitions.push(definition);
        }
    }
    definitions.reverse();
    // The namespace lets a name of the schedule hide one of CUDA's.
    format!("namespace rung{{\n{}\n{code}}}\n", definitions.join("\n"))
}
