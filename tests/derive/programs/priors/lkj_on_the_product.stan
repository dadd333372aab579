// drawn by: mcmc
parameters {
  cholesky_factor_corr[3] factor;
}
model {
  multiply_lower_tri_self_transpose(factor) ~ lkj_corr(2);
}
