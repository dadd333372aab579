// outcomes: V 4
// check: units
data {
  int<lower=1> J;
  int<lower=0> M;
  vector[M] v;
  array[M] vector[J] V;
}
parameters {
  vector[J] alpha;
  vector<lower=0>[J] tau;
  cholesky_factor_corr[J] R;
}
model {
  alpha ~ normal(0, 2);  // prior
  tau ~ lognormal(0, 1);  // prior
  R ~ lkj_corr_cholesky(2);  // prior
  array[M] vector[J] m;
  for (i in 1:M) m[i] = alpha * v[i];
  V ~ multi_normal_cholesky(m, diag_pre_multiply(tau, R));
}
