// outcomes: pick 5
functions {
  real partial_credit(int y, real ability, vector steps) {
    vector[rows(steps) + 1] p = softmax(cumulative_sum(append_row(0, ability - steps)));
    return categorical_lpmf(y | p);
  }
}
data {
  int<lower=0> N;
  int<lower=1> K;
  int<lower=1> J;
  array[N] int<lower=1, upper=K> pick;
}
parameters {
  vector[J] alpha;
  vector[N] z;
}
model {
  alpha ~ normal(0, 2);  // prior
  z ~ std_normal();  // prior
  for (i in 1:N) target += partial_credit(pick[i], z[i], alpha);
}
