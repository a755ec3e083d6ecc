use crate::lower::Purpose;
use crate::testing::Case;

/// The loops that are left of some statements, which must give the same output as they do when written out.
#[track_caller]
fn outline(statements: &str) -> String {
    let start = "mem A[6, 7]; mem B[7, 5]; mem C[6, 5]; mem t; input A, B, C, t";
    let text = format!("{start}\n{statements}\noutput A, B, C, t");
    let summarised = Case::lowered(&text, Purpose::Host { product_side: 2 });
    assert_eq!(summarised.output(), Case::new(&text).output(), "{}", summarised.text());
    summarised.outline()
}

const ADD: &str = "proc add(A[r, d], B[d, c], C[r, c]) { for k in 0..d { for i in 0..r { C[i] += A[i, k] * B[k] } } }";

#[test]
fn ragged_tiles_of_a_sum_become_one_sum() {
    let tiles = "for k in 0..7 by 3 { let e = min(k + 3, 7); add(A[.., k..e], B[k..e], C) }";
    assert_eq!(outline(&format!("{ADD}\n{tiles}")), "p6(p5(s7))");
}

#[test]
fn copies_vanish() {
    let tiles =
        "for i in 0..6 by 2 { mem a[2, 7] = A[i..i + 2]; mem c[2, 5] = C[i..i + 2]; add(a, B, c); C[i..i + 2] = c }";
    assert_eq!(outline(&format!("{ADD}\n{tiles}")), "p6(p5(s7))");
}

#[test]
fn partial_sums_keep_their_brackets() {
    let tiles = "for k in 0..6 by 3 { mem c[6, 5] = 0; add(A[.., k..k + 3], B[k..k + 3], c); C += c }";
    assert_eq!(outline(&format!("{ADD}\n{tiles}")), "p6(p5(s2(s3)))");
}

#[test]
fn scratch_that_outlives_the_product_keeps_its_last_value() {
    let nest = "for k in 0..7 { for i in 0..6 { for j in 0..5 { t = A[i, k] * B[k, j]; C[i, j] += t } } }";
    assert_eq!(outline(nest), "p1 p6(p5(s7))");
}

#[test]
fn a_product_that_writes_its_own_operand_stays_as_it_is() {
    assert_eq!(outline(&format!("{ADD}\nadd(A, B, A[.., 2..])")), "s7(p6(s5))");
    assert_eq!(outline(&format!("{ADD}\nadd(A[.., ..5], B[..5], A[.., ..5])")), "s5(p6(s5))");
}

#[test]
fn tiles_that_overlap_or_leave_gaps_stay_apart() {
    let overlapping = "for i in 0..4 { add(A[i..i + 3], B, C[i..i + 3]) }";
    assert_eq!(outline(&format!("{ADD}\n{overlapping}")), "s4(p3(p5(s7)))");
    let spaced = "for i in 0..6 by 3 { add(A[i..i + 2], B, C[i..i + 2]) }";
    assert_eq!(outline(&format!("{ADD}\n{spaced}")), "p2(p2(p5(s7)))");
}

#[test]
fn a_product_of_products_is_not_computed_again_for_each_term() {
    let both = "proc both(A[r, d], B[d, c], C[r, c]) { mem p[r, c] = 0; add(A, B, p); add(p, B[..5], C) }";
    assert_eq!(outline(&format!("{ADD}\n{both}\nboth(A, B, C)")), "p6(p5) p6(p5(s7)) p6(p5(s5))");
}

#[test]
fn a_long_sum_is_made_in_passes_unless_its_terms_read_what_its_cell_held() {
    for (term, expected) in [("M[i, k] * M[.., k]", "s3(p2(p2(s3000)))"), ("old[i] * M[i, k]", "s9000(p2(p2))")] {
        let text = format!(
            "proc add(M[two, n]) {{
              let C = M[.., 9000..]; mem old[2, 2] = C
              for k in 0..9000 {{ for i in 0..2 {{ C[i] += {term} }} }}
            }}
            mem M[2, 9002]; input M; add(M); output M"
        );
        let summarised = Case::lowered(&text, Purpose::Host { product_side: 2 });
        assert_eq!(summarised.output(), Case::new(&text).output());
        assert!(summarised.outline().ends_with(expected), "{}", summarised.outline());
    }
}
