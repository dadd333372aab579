// outcomes: y 5
functions {
  real observe_lp(vector y, real m, real s) {
    y ~ normal(m, s);
    return m / s;
  }
}
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
}
transformed parameters {
  real ratio = observe_lp(y, a, s);  // nothing: transformed parameters
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
}
