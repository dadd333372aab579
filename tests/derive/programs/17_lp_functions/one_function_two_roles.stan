// outcomes: y 5
functions {
  void normal_at_lp(vector values, vector mu, real s) {
    values ~ normal(mu, s);
  }
}
data {
  int<lower=0> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> g;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
  vector[J] effect;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  normal_at_lp(effect, rep_vector(a, J), 1);
  normal_at_lp(y, effect[g], s);
}
