parameters {
  cholesky_factor_corr[3] factor;
  corr_matrix[3] whole;
}
model {
  factor ~ lkj_corr_cholesky(2);
  whole ~ lkj_corr(3);
}
