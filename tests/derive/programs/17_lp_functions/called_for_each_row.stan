// outcomes: c 5
functions {
  void count_lp(int y, real eta) {
    target += poisson_log_lpmf(y | eta);
  }
}
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=0> c;
}
parameters {
  real a;
}
model {
  a ~ normal(0, 1);  // prior
  for (i in 1:N) count_lp(c[i], a + x[i]);
}
