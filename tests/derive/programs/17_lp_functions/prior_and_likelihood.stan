// outcomes: y 5
functions {
  void fit_lp(vector y, real m, real s) {
    m ~ normal(0, 1);
    y ~ normal(m, s);
  }
}
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  real m;
}
model {
  s ~ exponential(1);  // prior
  fit_lp(y, m, s);
}
